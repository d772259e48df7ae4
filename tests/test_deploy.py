"""deploy/ against the code, and against whichever of its own tools are on the PATH."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from tamiz.cli import app
from tamiz.monitoring import metrics
from tamiz.settings import load_settings

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
IMAGE_VARIABLES = dict(re.findall(r"(TAMIZ_\w+)=(\S+)", DOCKERFILE))
COMPOSE_FILES = sorted(DEPLOY.glob("compose*.yaml"), key=lambda path: len(path.name))
PASSWORDS = {"POSTGRES_PASSWORD": "a/b@c", "GRAFANA_PASSWORD": "d"}
COMPONENTS = re.findall(r"#   - (\S+)", (DEPLOY / "kustomization.yaml").read_text())


def read(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def tool(name, *arguments, **variables):
    if not shutil.which(name):
        pytest.skip(f"needs {name}: see docs/deployment.md")
    return subprocess.run(
        [name, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={key: os.environ[key] for key in ("PATH", "HOME") if key in os.environ} | variables,
        timeout=120,
    )


def output(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def settings_in_container(variables):
    """Fails as start-up would, on an unknown variable or a bad value."""
    return load_settings(DEPLOY / "tamiz.toml", IMAGE_VARIABLES | variables)


def command_names():
    return {each.name or each.callback.__name__ for each in app.registered_commands}


def queries():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    return [
        *(target["expr"] for panel in panels for target in panel["targets"]),
        *(rule["expr"] for rule in read("prometheus/alerts.yaml")["groups"][0]["rules"]),
        read("kubernetes/autoscaling/worker.yaml")["spec"]["triggers"][0]["metadata"]["query"],
    ]


def labels_by_series():
    endings = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
    return {
        family.name + ending: {*metric._labelnames, *["le"] * (ending == "_bucket")}
        for metric in vars(metrics).values()
        if isinstance(metric, MetricWrapperBase)
        for family in metric.describe()
        for ending in endings[family.type]
    }


def test_every_metric_that_is_named_exists():
    files = [path for path in DEPLOY.rglob("*") if path.suffix in (".yaml", ".json")]
    named = {name for path in files for name in re.findall(r"\btamiz_\w+", path.read_text())}
    assert "tamiz_lag" in named
    assert named <= labels_by_series().keys()


def test_queries_select_and_group_by_labels_that_their_metrics_have():
    for query in queries():
        allowed = {"namespace", "instance"}.union(
            *(labels_by_series()[name] for name in re.findall(r"tamiz_\w+", query))
        )
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        assert {*grouped, *re.findall(r'(\w+)=~?"', query)} <= allowed, query


def test_every_query_is_valid_promql(tmp_path):
    rules = [
        {"record": f"query_{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(queries())
    ]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    assert f"{len(rules)} rules" in output(tool("promtool", "check", "rules", tmp_path / "rules"))


def test_each_alert_fires_when_it_should():
    cases = read("prometheus/alerts.test.yaml")["tests"]
    checks = [check for case in cases for check in case.get("alert_rule_test", [])]
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == {
        rule["alert"] for rule in read("prometheus/alerts.yaml")["groups"][0]["rules"]
    }
    output(tool("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml"))
    output(tool("promtool", "test", "rules", DEPLOY / "prometheus/alerts.test.yaml"))


def test_the_image_is_not_root_and_serves_metrics_where_they_are_scraped():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001:10001"]
    (scraped,) = read("prometheus/prometheus.yml")["scrape_configs"][0]["dns_sd_configs"]
    settings = settings_in_container({})
    assert (settings.metrics_host, settings.metrics_port) == ("0.0.0.0", scraped["port"])


def test_the_build_sees_all_that_the_wheel_needs():
    project = (ROOT / "pyproject.toml").read_text()
    needed = re.findall(r'"(\w+)/tamiz\w*"', project) + re.findall(r'readme = "(.*)"', project)
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {"worker", "README.md"} <= set(needed) <= set(allowed)


def compose(files, **variables):
    options = [part for path in files for part in ("--file", path)]
    return tool("docker-compose", "--env-file", os.devnull, *options, "config", **variables)


@pytest.mark.parametrize("files", [COMPOSE_FILES[:1], COMPOSE_FILES], ids=["alone", "all"])
def test_compose_starts_tamiz_with_settings_that_load_and_publishes_only_on_loopback(files):
    services = yaml.safe_load(output(compose(files, **PASSWORDS)))["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    for name in ("migrate", "worker", "console"):
        assert services[name]["command"][0] in command_names()
        (broker,) = settings_in_container(services[name]["environment"]).brokers
        assert broker in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    mounts = [each for service in services.values() for each in service.get("volumes", [])]
    assert all(Path(each["source"]).exists() for each in mounts if each["type"] == "bind")


@pytest.mark.parametrize("missing", PASSWORDS)
def test_compose_has_no_default_password(missing):
    done = compose(COMPOSE_FILES, **PASSWORDS | {missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr


@pytest.mark.parametrize("components", [[], COMPONENTS], ids=["alone", "all"])
def test_pods_are_confined_and_probed_where_they_listen(components, tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
    chosen = read("kustomization.yaml") | {"components": components}
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(chosen))
    objects = list(yaml.safe_load_all(output(tool("kustomize", "build", folder))))
    kinds = {each["kind"] for each in objects}
    assert "Secret" not in kinds
    assert ({"ScaledObject", "PodMonitor"} <= kinds) == bool(components)
    pods = [
        each["spec"]["template"]["spec"] for each in objects if "template" in each.get("spec", {})
    ]
    assert len(pods) == 3
    for pod in pods:
        (container,) = pod["containers"]
        (command,) = container["args"]
        assert command in command_names()
        assert pod["enableServiceLinks"] is False
        assert pod["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert "/tmp" in {mount["mountPath"] for mount in container["volumeMounts"]}
        given = {each["name"]: each.get("value", "1") for each in container.get("env", [])}
        settings = settings_in_container(given)
        on_gpu = command == "worker" and bool(components)
        assert ("nvidia.com/gpu" in container["resources"]["limits"]) == on_gpu
        assert ("-cuda:" in container["image"]) == (settings.device == "cuda") == on_gpu
        if command != "migrate":
            port = settings.metrics_port if command == "worker" else settings.web.port
            assert container["ports"] == [{"name": "http", "containerPort": port}]
            assert container["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": "http"}
            assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "http"}
