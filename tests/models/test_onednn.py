import pytest
import torch

from nshot.models import hardware, onednn


@pytest.mark.skipif(not hardware.has_onednn(), reason="needs an x86 processor")
@pytest.mark.parametrize("shape", [(5, 8), (3, 5, 8), (1, 1, 8)])
def test_gradients_are_those_of_torchs_own_layers(shape):
    torch.manual_seed(0)
    frozen = torch.nn.Linear(12, 12).requires_grad_(False)
    network = torch.nn.Sequential(torch.nn.Linear(8, 12), frozen, torch.nn.Tanh(), torch.nn.Linear(12, 4, bias=False))
    inputs = torch.randn(shape, requires_grad=True)
    changing = [inputs, *(parameter for parameter in network.parameters() if parameter.requires_grad)]
    with onednn.WithGradients():
        ours = network(inputs)
    theirs = network(inputs)
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(output.square().sum(), changing) for output in (ours, theirs)))
