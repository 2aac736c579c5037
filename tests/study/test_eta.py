from annotator.study.run import Eta


def test_time_left_goes_by_size_and_ignores_earlier_runs():
    reports, times_s = [], iter([0, 1, 60, 120])
    eta = Eta({0: 100, 1: 900}, 12, lambda *report: reports.append(report), times_s.__next__)
    eta.advance({})
    eta.finish(0)
    eta.advance({1: 1 / 3})
    assert reports == [
        (0, "10 of 12 recordings done"),
        (0.1, "11 of 12 recordings done, about 9 min left"),
        (0.4, "11 of 12 recordings done, about 3 min left"),
    ]
