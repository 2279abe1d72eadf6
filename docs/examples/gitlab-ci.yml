# Add to .gitlab-ci.yml. It needs no secret and no database, so it works for forks.
shaderdb:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the merge base is in the history
    SHADERDB_HOME: $CI_PROJECT_DIR/.shaderdb
  cache:
    key: shaderdb
    paths: [.shaderdb/builds, .shaderdb/counts]
    when: always
  script:
    - scripts/build
    # In a merged-results pipeline HEAD also holds the target branch's newer commits.
    - ./shaderdb ab "$CI_MERGE_REQUEST_DIFF_BASE_SHA" "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}" -o shaderdb-report
  artifacts:
    when: always
    expose_as: shaderdb report
    paths: [shaderdb-report/]
    reports:
      junit: shaderdb-report/report.xml
