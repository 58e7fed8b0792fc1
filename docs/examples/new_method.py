from mmpose.registry import MODELS

from mmpose_semi.models import Method
from mmpose_semi.structures import Pose
from mmpose_semi.transforms import SSCO


@MODELS.register_module()
class ConfidentTeacher(Method):
    teachers = {"teacher": "student"}  # DualTeacherHook keeps it as the student's EMA
    headline = "teacher"

    def losses(self, batch):
        yield from self.labeled_losses(batch.labeled)
        canvas = batch.unlabeled.canvas
        pose = self.believe("teacher", self.task.easy_view(canvas)).pose()  # on the canvas, whatever the view
        accepted = (pose.weight > 0.5).float()
        self.report_pseudo_labels(batch.unlabeled, pose, accepted)
        hard = SSCO()(self.task.labeled_view(canvas), pose)
        loss = self.believe("student", hard).pose_loss(Pose(pose.xy, accepted))
        yield {"unlabeled_student": self.unlabeled_weight * loss}
