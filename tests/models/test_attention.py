import pytest
import torch

from nshot.models import attention, hardware


@pytest.mark.skipif(not hardware.has_onednn(), reason="needs an x86 processor")
@pytest.mark.parametrize("groups", [2, 6])
def test_blocks_of_rows_give_torchs_attention(groups, monkeypatch):
    monkeypatch.setattr(attention, "SCORES_PER_THREAD", 1)
    torch.manual_seed(0)
    query, (key, value) = torch.randn(1, 6, 50, 8), torch.randn(2, 1, groups, 70, 8)
    mask = torch.zeros(1, 1, 50, 70)
    is_seen = (torch.rand(50, 50) < 0.5).tril()
    mask[..., 20:].masked_fill_(~is_seen, torch.finfo().min)
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value, mask, scale=0.2, enable_gqa=True)
    found, _ = attention.attend(None, query, key, value, mask, seen_by_all=20, scaling=0.2)
    torch.testing.assert_close(found, expected.transpose(1, 2))
