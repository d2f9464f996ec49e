"""The back end of torch.compile. It runs where PyTorch is installed, as it is by `make bench`."""

import pytest

torch = pytest.importorskip("torch")


def compiled(model):
    from braze.torch import backend

    return torch.compile(model, backend=backend)


@torch.no_grad()
def test_a_model_follows_its_sizes_and_its_weights():
    nn = torch.nn
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.GELU(), nn.Flatten(), nn.Linear(8 * 36, 5)
    model = nn.Sequential(*layers).eval()
    fast = compiled(model)
    for batch in 2, 5, 9:
        x = torch.randn(batch, 3, 8, 8)
        torch.testing.assert_close(fast(x), model(x))
    layers[-1].weight.mul_(2)
    torch.testing.assert_close(fast(x), model(x))


def test_writing_to_an_input_is_refused():
    with pytest.raises(Exception, match="writes to its inputs"):
        compiled(lambda x: x.add_(1) * 2)(torch.ones(3))
