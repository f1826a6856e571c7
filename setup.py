from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["spacy_acncr*"]), "spacy_acncr.configs"],
    package_dir={"spacy_acncr": "spacy_acncr", "spacy_acncr.configs": "configs"},
)
