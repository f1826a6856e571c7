"""The configs, which are installed as `spacy_acncr.configs`."""
