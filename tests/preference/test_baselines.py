import numpy as np
import pytest

from benchmarks import real_choices, utastar


@pytest.mark.parametrize("variant", ["piecewise", "linear", "quadratic"])
def test_utastar_reproduces_consistent_answers(variant):
    y = np.random.default_rng(0).random((12, 3))
    truth = y @ [5, 1, 2]
    answers = [(i, i + 1, "a" if truth[i] > truth[i + 1] else "b") for i in range(11)]
    fitted = {
        "piecewise": lambda: utastar.piecewise(y, answers)(y),
        "linear": lambda: y @ utastar.linear(y, answers),
        "quadratic": lambda: y @ utastar.quadratic(y, answers, [1, 1, 1]),
    }[variant]()
    assert np.array_equal(np.sign(np.diff(fitted)), np.sign(np.diff(truth)))


def test_the_logit_gives_the_published_weights(shared_data):
    _, taken, declined = real_choices.read(shared_data / "choices" / "train.csv")
    assert real_choices.logit(declined - taken) == pytest.approx(real_choices.PUBLISHED, rel=1e-3)
