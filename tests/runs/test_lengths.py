import pytest
from support import prepared

from mmpose_semi.errors import UserError
from mmpose_semi.runs import teaching
from mmpose_semi.runs.base import stock_config
from mmpose_semi.runs.costs import Cost
from mmpose_semi.runs.teaching import Teaching

TEACHER, STUDENT = Cost(0.02, 0.05, 0.04), Cost(0.003, 0.009, 0.02)


@pytest.mark.parametrize("pool", [70, 4000, 150_000])
@pytest.mark.parametrize("seconds", [60, 400, 1260, 9000])
def test_the_stages_fill_their_time(seconds, pool):
    plan = Teaching("name", 196, 0.1).within(seconds, TEACHER, STUDENT, 100, pool, passes=2)
    spent = plan.first_steps * TEACHER.step(8) + plan.second_steps * TEACHER.step(teaching.TEACHER_BATCH)
    spent += (plan.first_labeled + plan.labeled) * (TEACHER.step(0, 2) - TEACHER.update)
    spent += plan.student_steps * STUDENT.step(teaching.STUDENT_BATCH)
    assert (
        seconds - 1 < spent <= seconds
        and 0 < plan.labeled <= pool
        and bool(plan.first_labeled) == bool(plan.second_steps)
    )


def test_a_model_of_mmposes_zoo_is_found_by_name_or_path(project, tmp_path):
    name = "td-hm_mobilenetv2_8xb64-210e_coco-256x192"
    assert stock_config(name) == stock_config(f"mmpose::body_2d_keypoint/topdown_heatmap/coco/{name}.py")
    folder = prepared(tmp_path, labels=project / "annotations/val.json", base=name)
    assert "MobileNetV2" in folder.config.read_text() and folder.record().summary["Input size"] == "192 x 256"
    with pytest.raises(UserError, match=f"Try {name}"):
        stock_config(name.replace("v2", "_v2"))
