"""The dashboard and the report file in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.api.scene import READ, TOKENS, UPLINK_JAMMING, history, incident
from xapp.api.report import write_report

AWKWARD_NAME = "<script>document.title='ran'</script>\"'&/#?%41"
LOCAL = ("http://127.0.0.1:", "file:", "data:")
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content policy, or a request to another host."""
    faults = []
    with browser.new_context(viewport={"width": 1920, "height": 1080}, timezone_id="Europe/Berlin") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(LOCAL) or faults.append(request.url))
        yield page
    assert not faults


def test_from_the_wall_to_a_marked_incident(page, serve, scene):
    page.goto(serve().url)
    card = page.locator(".card")
    for answer in ("hall", "12:58:30", "Uplink", UPLINK_JAMMING.summary, UPLINK_JAMMING.next_check):
        expect(card).to_contain_text(answer)
    expect(page.locator(".strip h2")).to_have_text(["hall", "yard/2", "dock"])

    card.click()
    expect(page.locator(".graph .on-chain").first).to_contain_text("Uplink jamming")
    page.locator(".chart", has_text="PUSCH SNR").locator(".plot").hover()
    expect(page.locator("#readout")).to_contain_text("PUSCH SNR: 2")

    page.get_by_label("Note").fill("crew on its way")
    scene.mark("current", acknowledged=True)
    expect(page.get_by_role("button", name="Acknowledge")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_label("Note")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".story")).to_contain_text("crew on its way")
    page.get_by_role("button", name="Mark true").click()
    expect(page.locator("h1")).to_contain_text("Marked true")
    assert scene.incident("current").verdict == "true"


def test_it_follows_the_site_and_shows_when_it_has_lost_the_server(page, serve, scene):
    server = serve()
    page.goto(server.url)
    scene.announce(incident("new", "dock", "outage"))
    scene.close_incident("current", "")
    expect(page.locator("h1")).to_have_text("1 of 3 cells in outage")
    expect(page.locator(".strip h2")).to_have_text(["dock", "yard/2", "hall"])

    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("Lost the server")
    serve(port=server.port)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_500_cells_fit_one_screen_and_can_be_searched(page, serve, scene):
    scene.statuses.clear()
    for number in range(500):
        scene.add_cell(f"gnbd_001_001_{number:06x}_0", "suspect" if number == 400 else "healthy")
    page.goto(serve().url)
    tiles = page.locator(".tiles a")
    expect(tiles).to_have_count(500)
    expect(tiles.first).to_have_text("000190_0")
    expect(tiles.last).to_be_in_viewport()
    page.get_by_label("Find a cell").press_sequentially("1F3")
    expect(page.locator(".strip h2")).to_have_text(["gnbd_001_001_0001f3_0"])
    expect(page.get_by_label("Find a cell")).to_be_focused()


def test_a_name_stays_text_on_every_page(page, serve, scene, tmp_path):
    scene.announce(incident("odd", AWKWARD_NAME))
    scene.mark("odd", note=AWKWARD_NAME)
    write_report(tmp_path / "r.html", [incident("odd", AWKWARD_NAME)], title=AWKWARD_NAME, histories={"odd": history()})
    url = serve().url
    for address in ((tmp_path / "r.html").as_uri(), url, f"{url}/incidents", f"{url}/incident?id=odd"):
        page.goto(address)
        expect(page.locator(".name", has_text=AWKWARD_NAME).first).to_be_visible()
        expect(page.locator("body script")).to_have_count(0)
    page.get_by_role("link", name=AWKWARD_NAME).click()
    expect(page.locator("h1 .name")).to_have_text(AWKWARD_NAME)


def test_signing_in_with_the_read_token(page, serve):
    page.goto(f"{serve(**TOKENS).url}/incident?id=current")
    for token in ("wrong", READ):
        page.get_by_label("token").fill(token)
        page.get_by_role("button", name="Sign in").click()
    expect(page.locator("h1")).to_contain_text("hall")
    expect(page.get_by_role("button", name="Acknowledge")).to_be_disabled()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("token")).to_be_visible()


def test_spectra_are_drawn(page, serve):
    url = serve().url
    for path, count in (("/incident?id=current", 2), ("/cell?name=hall", 1), ("/spectrum", 1)):
        page.goto(url + path)
        widths = page.locator(".spectrum img").evaluate_all("images => images.map(image => image.naturalWidth)")
        assert widths == [64] * count
    expect(page.locator("main")).to_contain_text("3741.00 MHz to 3742.00 MHz")
    assert page.request.get(f"{url}/v1/watchdogs/roof/waterfall.png").body().startswith(b"\x89PNG")


def test_the_api_reference_works_offline(page, serve):
    page.goto(f"{serve().url}/docs")
    operation = page.locator("#get_cell")
    operation.locator("summary").click()
    operation.get_by_label("cell").fill("yard/2")
    operation.get_by_role("button").click()
    expect(operation.locator(".reply")).to_contain_text('"state": "limited"')
