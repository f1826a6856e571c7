title: "spacy-acncr"
description: "Train, evaluate and package coreference resolvers. See docs/training.md."

vars:
  train: "corpus/train.spacy"
  dev: "corpus/dev.spacy"
  test: "corpus/test.spacy"
  output: "training"
  lm_text: "assets/text"
  name: "acncr"
  version: "0.1.0"
  smoke: "--paths.train corpus/sample.spacy --paths.dev corpus/sample.spacy --paths.cache training/smoke/cache --training.batcher.size 100"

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

  - name: package
    help: "Build an installable package of the trained pipeline in packages/"
    script:
      - "python -m spacy package ${vars.output}/actor-critic/model-best packages --name ${vars.name} --version ${vars.version} --build wheel --force"

  - name: export
    help: "Replace the bundled en-base weights by the trained ones"
    script:
      - "python scripts/export.py ${vars.output}/actor-critic/model-best spacy_acncr/pretrained/en-base"

  - name: train-adaptive
    help: "Train and score acncr_adaptive (after convert)"
    script:
      - "python -m spacy train configs/adaptive.cfg --output ${vars.output}/adaptive --paths.train ${vars.train} --paths.dev ${vars.dev}"
      - "python scripts/evaluate.py ${vars.output}/adaptive/model-best ${vars.test} metrics/adaptive.json"

  - name: export-adaptive
    help: "Replace the bundled weights of acncr_adaptive by the trained ones"
    script:
      - "python scripts/export.py ${vars.output}/adaptive/model-best spacy_acncr/pretrained/en-adaptive"

  - name: build-lm
    help: "Build a language model and word lists from the text in vars.lm_text"
    script:
      - "python -m spacy_acncr build-lm ${vars.lm_text} --output ${vars.output}/english/contexts.kenlm --words ${vars.output}/english/words.json.gz --min-count 5"

  - name: smoke
    help: "The steps of train, in a few minutes, with a small encoder on the sample in assets/"
    script:
      - "python -m spacy_acncr convert assets/sample.conllu corpus/sample.spacy"
      - "python -m spacy_acncr.training.run configs/supervised.cfg training/smoke/supervised ${vars.smoke} --training.max_steps 120 --training.eval_frequency 60 --components.acncr.model.encoder sentence-transformers/all-MiniLM-L6-v2 --components.acncr.model.layers 4 --components.acncr.model.tuned_layers 1"
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg training/smoke ${vars.smoke} --training.max_steps 40 --training.eval_frequency 20 --paths.start_from training/smoke/supervised/model-best"
      - "python -m spacy evaluate training/smoke/model-best corpus/sample.spacy --output metrics/smoke.json"
