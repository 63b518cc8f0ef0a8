"""Holds the overlay to Model Explorer's own converter and data classes."""

import json

import ai_edge_model_explorer_adapter as adapter
import dacite
import pytest
from model_explorer.node_data_builder import GraphNodeData
from programs import BUILD, FACE, error_of, model, opscope, record, run


def overlay(*arguments):
    return json.loads(opscope(*arguments, "--format", "model-explorer").stdout)


def outputs_by_graph(path):
    converted = adapter.ConvertFlatbufferDirectlyToJson(
        adapter.VisualizeConfig(), str(path)
    )
    return {
        graph["id"]: {
            attribute["value"]
            for node in graph["nodes"]
            for output in node.get("outputsMetadata", [])
            for attribute in output["attrs"]
            if attribute["key"] == "tensor_name"
        }
        for collection in json.loads(converted)
        for graph in collection["subgraphs"]
    }


@pytest.mark.parametrize(
    "name, results", [(FACE.stem, 60), ("hand_landmark_lite", 50), ("loop", 4)]
)
def test_model_explorer_knows_each_graph_and_key(tmp_path, name, results):
    data = overlay("report", record(tmp_path / "report", name))
    known = outputs_by_graph(model(name))
    assert data.keys() == known.keys()
    for graph, content in data.items():
        parsed = dacite.from_dict(GraphNodeData, content, dacite.Config(strict=True))
        assert [item.stop for item in parsed.gradient] == [0, 1]
        assert set(parsed.results) <= known[graph]
    assert sum(len(content["results"]) for content in data.values()) >= results


def test_an_apps_report_takes_its_graph_names_from_the_model_file(tmp_path):
    env = {"ASAN_OPTIONS": "fast_unwind_on_malloc=0"}
    run(BUILD / "bin/monitor_model", FACE, tmp_path / "app", env=env)
    result = opscope("report", tmp_path / "app", "--format", "model-explorer")
    assert list(json.loads(result.stdout)) == ["main"]
    assert "--model-file" in result.stderr
    data = overlay("report", tmp_path / "app", "--model-file", FACE)
    assert data.keys() == outputs_by_graph(FACE).keys()
    for content, cause in [
        (b"", "is empty"),
        (FACE.read_bytes()[:40], "cut short"),
        (b"no model at all", "is not a TFLite model"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        message = error_of("report", tmp_path / "app", "--model-file", tmp_path / "bad")
        assert cause in message


def test_it_is_for_one_model(tmp_path):
    for name in ("three", "mixed"):
        record(tmp_path / f"{name}.opscope", name)
    assert "--model" in error_of("report", tmp_path, "--format", "model-explorer")
    assert list(overlay("report", tmp_path, "--model", "three")) == ["subgraph0"]
