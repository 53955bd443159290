from tests.store.incidents import incident
from xapp.service.groups import Groups


def test_incidents_of_one_kind_that_overlap_share_a_group():
    groups = Groups()
    first = groups.assign(incident("a", 100, None))
    assert groups.assign(incident("b", 105, None)) == first
    assert groups.assign(incident("c", 106, None, kind="no_data")) != first
    assert groups.assign(incident("a", 100, 10)) == groups.assign(incident("b", 105, 15)) == first
    assert groups.assign(incident("began-before-the-close", 121, 1, delay=3)) == first
    assert groups.assign(incident("later", 200, None)) != first


def test_a_reclassified_incident_moves_to_the_group_of_its_new_kind():
    groups = Groups()
    fade = groups.assign(incident("a", 100, None, kind="degradation"))
    jamming = groups.assign(incident("a", 110, None))
    assert jamming != fade and groups.assign(incident("b", 111, None)) == jamming
    assert groups.assign(incident("c", 112, None, kind="degradation")) not in (fade, jamming)
