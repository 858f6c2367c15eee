- id: foureyes-review
  name: foureyes review
  description: Have Codex review what is staged, and stop the commit if a finding blocks.
  entry: foureyes review --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

- id: foureyes-verify
  name: foureyes verify
  description: Stop the commit unless what is staged has already passed a review. Calls no model.
  entry: foureyes verify --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
