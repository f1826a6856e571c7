title: "spacy-acncr"
description: "Train, evaluate and package coreference resolvers. See docs/training.md."

vars:
  train: "corpus/train.spacy"
  dev: "corpus/dev.spacy"
  test: "corpus/test.spacy"
  output: "training"

directories: ["assets", "corpus", "training", "metrics", "packages"]

assets:
  - dest: "assets/gum/splits.md"
    git: { repo: "https://github.com/amir-zeldes/gum", branch: "V11.1.0", path: "splits.md" }
  - dest: "assets/gum/dep"
    git: { repo: "https://github.com/amir-zeldes/gum", branch: "V11.1.0", path: "dep" }
  - dest: "assets/gum/coref/ontogum/conllu"
    git: { repo: "https://github.com/amir-zeldes/gum", branch: "V11.1.0", path: "coref/ontogum/conllu" }

workflows:
  train: [fetch, convert, train-supervised, train-actor-critic, evaluate]

commands:
  - name: fetch
    help: "Download GUM, unless ACNCR_DATA names a folder that holds gum/"
    script:
      - "python scripts/fetch_gum.py"

  - name: convert
    help: "Convert OntoGUM to corpus/train.spacy, dev.spacy and test.spacy"
    script:
      - "python scripts/convert_gum.py assets/gum corpus"

  - name: train-supervised
    help: "Train the encoder's adapters and the scorers"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/supervised --paths.train ${vars.train} --paths.dev ${vars.dev}"

  - name: train-actor-critic
    help: "Train the actor and the critic"
    script:
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg ${vars.output}/actor-critic --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/supervised/model-best"

  - name: evaluate
    help: "Score the trained pipeline, on the corpus's tokens and speakers and from raw text"
    script:
      - "python scripts/evaluate.py ${vars.output}/actor-critic/model-best ${vars.test} metrics/gold-tokens.json"
      - "python -m spacy evaluate ${vars.output}/actor-critic/model-best ${vars.test} --output metrics/raw-text.json"
