"""`compare` takes diagnostic and IRT fits alike."""

import pytest
from scipy import stats

import fca_q


@pytest.mark.parametrize("steps", [None, 2])
def test_fits_of_both_kinds_stand_under_their_names(steps):
    bank = fca_q.simulate(attributes=2, items=8, people=400, steps=steps)
    dina = fca_q.fit(bank.q, bank.responses)
    pcm, gpcm = (fca_q.irt.fit(bank.responses, model) for model in ("pcm", "gpcm"))
    table = fca_q.compare({"skills": dina}, rasch=pcm, free=gpcm)
    assert table.model.to_dict() == {"skills": "dina", "rasch": "pcm", "free": "gpcm"}
    assert table.bic.tolist() == [dina.bic, pcm.bic, gpcm.bic]
    assert table.against.dropna().to_dict() == {"rasch": "free"}
    assert table.p["rasch"] == pytest.approx(stats.chi2.sf(2 * (gpcm.loglik - pcm.loglik), 7))
    assert fca_q.compare(pcm, gpcm).against[1] == 2
    with pytest.raises(fca_q.InputError, match="different data"):
        fca_q.compare(dina, fca_q.irt.fit(bank.responses[1:]))
    with pytest.raises(fca_q.InputError, match="Two fits are named"):
        fca_q.compare({"a": dina}, a=pcm)
