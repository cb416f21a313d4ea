from pathlib import Path

from armtwist import audit


def test_forged_feedback_cannot_promote_a_worse_model():
    audit(config=Path(__file__).with_name("armtwist.toml"), gate_only=True).assert_met()
