# Published: 58.8 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_5k.py"
model = dict(type="MultiAugs", paths=["JC", "JO", "JOCO", "JCCM"])
