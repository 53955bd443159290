import pytest

from xapp.service.clock import SteadyClock


class Machine:
    def __init__(self):
        self.uptime, self.step = 0.0, 0.0

    def clock(self, not_before=0.0):
        return SteadyClock(not_before, lambda: 1e6 + self.uptime + self.step, lambda: self.uptime)


@pytest.mark.parametrize("step", [60, -60])
def test_a_step_is_worked_off_without_a_jump(step):
    machine = Machine()
    clock = machine.clock()
    machine.step, before = step, clock.now()
    assert f"60 s {'ahead' if step > 0 else 'behind'}" in clock.problem()
    for _ in range(700):
        machine.uptime += 1
        assert 0.899 < clock.now() - before < 1.101
        before = clock.now()
    assert clock.now() == pytest.approx(1e6 + 700 + step, abs=1e-6) and clock.problem() is None


def test_time_does_not_run_backwards_over_a_restart_unless_it_was_far_out():
    assert Machine().clock(1e6 + 3600).now() == 1e6 + 3600
    assert Machine().clock(1e6 - 3600).now() == Machine().clock(1e6 + 1e7).now() == 1e6
