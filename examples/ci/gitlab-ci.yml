# .gitlab-ci.yml: review every merge request. Set REVIEW_API_KEY as a masked CI/CD variable.
# GitLab takes this file from the merge request itself, so use it only for branches whose authors may have the key.
review:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    FOUREYES_HOME: /tmp/foureyes
    CODEX_HOME: /tmp/codex
  script:
    # From another folder, so that nothing in the change is imported or configures pip.
    - (cd / && python -I -m pip install --quiet git+https://github.com/OWNER/foureyes)
    - mkdir -p "$CODEX_HOME"
    - printf '%s\n' "$REVIEW_API_KEY" | (cd / && foureyes login --api-key)
    - unset REVIEW_API_KEY
    - foureyes review --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format html --output review.html
  artifacts:
    when: always
    expose_as: Review
    paths: [review.html]
