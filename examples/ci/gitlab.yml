# Add to .gitlab-ci.yml, set the masked variable GITLAB_TOKEN, and turn on "Pipelines must succeed".
knockon:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Your copy of the knockon repository, at a commit that you trust.
    KNOCKON_REPOSITORY: https://gitlab.example.com/your-group/knockon.git
    KNOCKON_REF: main
  script:
    - knockon=$(mktemp -d)
    - git clone --quiet "$KNOCKON_REPOSITORY" "$knockon"
    - git -C "$knockon" checkout --quiet "$KNOCKON_REF"
    - env -u GITLAB_TOKEN bash "$knockon/scripts/install.sh"
    - node "$knockon/dist/cli.js" ci
