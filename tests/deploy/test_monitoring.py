import re
import subprocess

import pytest
import yaml

from tests.deploy import metrics_table
from tests.deploy.files import DEPLOY, alerts
from tests.programs import need


@pytest.mark.parametrize("args", ["check config prometheus.yml", "test rules alerts_test.yml"])
def test_promtool_passes(args):
    command = [need("promtool"), *args.split()]
    done = subprocess.run(command, cwd=DEPLOY / "prometheus", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_is_seen_to_fire_and_is_documented():
    tests = yaml.safe_load((DEPLOY / "prometheus" / "alerts_test.yml").read_text())["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    assert {check["alertname"] for check in checks if check.get("exp_alerts")} == set(alerts())
    doc = (DEPLOY.parent / "docs" / "monitoring.md").read_text("utf-8")
    assert set(re.findall(r"`(Bookside\w+)`", doc)) == set(alerts())


def test_the_metrics_doc_equals_the_code():
    assert metrics_table.DOC.read_text("utf-8") == metrics_table.document(), metrics_table.__doc__
