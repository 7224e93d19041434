"""Where each data set is published, how to know it, and which files it gives."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Download:
    """One published file. `urls` are tried in order, and all must give the same bytes.

    A file without any is downloaded by hand from its `page`.
    """

    file_name: str
    urls: tuple[str, ...]
    packing: Literal["tar.gz", "gz", "zip", "kept"]
    size: int | None = None
    checksum: tuple[Literal["sha256", "md5", "git-blob"], str] | None = None
    page: str = ""


@dataclass(frozen=True)
class DataSet:
    """`files` must be there once the downloads are unpacked. `unused` are not unpacked."""

    downloads: tuple[Download, ...]
    files: tuple[str, ...]
    unused: tuple[str, ...] = ()


_BUBOQA_MIRROR = "https://git.uwaterloo.ca/jimmylin/BuboQA-data/raw/master"
_GENSIM_DATA = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_CONCEPTNET = "https://ttic.uchicago.edu/~kgimpel/comsense_resources"
_CONCEPTNET_FILES = ("train100k.txt", "dev1.txt", "dev2.txt", "test.txt")
_SPLITS = {split: f"annotated_fb_data_{split}.txt" for split in ("train", "valid", "test")}
_FB2M = "freebase-subsets/freebase-FB2M.txt"
_NAMES = "FB5M.name.txt.bz2"
_GLOVE = "glove-wiki-gigaword-300.gz"
_POOLS = "https://raw.githubusercontent.com/Gorov/KBQA_RE_data/master/sq_relations"
_RELATION_LIST = "relation.2M.list"
_POOL_BLOBS = {
    "train.replace_ne.withpool": "06689049b4d387909e7219e10b53a6eb8ea99988",
    "valid.replace_ne.withpool": "3dab209887a25c7039992c48f2b4bc120e1e0366",
    "test.replace_ne.withpool": "02967bc6902f4ccafa55dfe3ab4712c5582d3e69",
    _RELATION_LIST: "f8a7215d47d21c0e6bc6aa25de581d82589fbe01",
}
_WTQ_RELEASE = "https://github.com/ppasupat/WikiTableQuestions/releases/download/v1.0.2"
_WTQ = "WikiTableQuestions-1.0.2-compact.zip"

DATA_SETS = {
    "simplequestions": DataSet(
        (
            Download(
                "SimpleQuestions_v2.tgz",
                (
                    "https://www.dropbox.com/s/tohrsllcfy7rch4/SimpleQuestions_v2.tgz?dl=1",
                    f"{_BUBOQA_MIRROR}/SimpleQuestions_v2.tgz",
                ),
                "tar.gz",
                423_435_590,
                ("sha256", "58f65630895de4f9712eeb33458ca20538972436fd48bf5913df4765e6788bf5"),
            ),
        ),
        (_FB2M, *_SPLITS.values()),
        unused=("freebase-FB5M.txt",),
    ),
    "fb2m-names": DataSet(
        (
            Download(
                _NAMES,
                (
                    f"https://raw.githubusercontent.com/castorini/BuboQA-data/master/{_NAMES}",
                    f"{_BUBOQA_MIRROR}/{_NAMES}",
                ),
                "kept",
                checksum=("git-blob", "903661a93d554f9c46fe2e59f6f06c23113d8514"),
            ),
        ),
        (_NAMES,),
    ),
    "pools": DataSet(
        tuple(
            Download(file, (f"{_POOLS}/{file}",), "kept", checksum=("git-blob", blob))
            for file, blob in _POOL_BLOBS.items()
        ),
        tuple(_POOL_BLOBS),
    ),
    "glove": DataSet(
        (
            Download(
                _GLOVE,
                (f"{_GENSIM_DATA}/glove-wiki-gigaword-300/{_GLOVE}",),
                "kept",
                394_362_229,
                ("md5", "29e9329ac2241937d55b852e8284e89b"),
            ),
        ),
        (_GLOVE,),
    ),
    "olpbench": DataSet(
        (
            Download(
                "olpbench.tar.gz",
                ("http://data.dws.informatik.uni-mannheim.de/olpbench/olpbench.tar.gz",),
                "tar.gz",
            ),
        ),
        (),
    ),
    "conceptnet": DataSet(
        tuple(Download(f"{f}.gz", (f"{_CONCEPTNET}/{f}.gz",), "gz") for f in _CONCEPTNET_FILES),
        _CONCEPTNET_FILES,
    ),
    "atomic": DataSet(
        (
            Download(
                "atomic_data.tgz",
                ("https://storage.googleapis.com/ai2-mosaic/public/atomic/v1.0/atomic_data.tgz",),
                "tar.gz",
            ),
        ),
        (),
    ),
    "spider": DataSet(
        (Download("spider_data.zip", (), "zip", page="https://yale-lily.github.io/spider"),),
        ("dev.json",),
    ),
    "wikitablequestions": DataSet((Download(_WTQ, (f"{_WTQ_RELEASE}/{_WTQ}",), "zip"),), ()),
}

BUNDLES = {"fb2m": ("simplequestions", "fb2m-names")}
SAMPLE = "sample"  # comes with kbqa
NAMES = (*BUNDLES, *DATA_SETS, SAMPLE)

# For each role: the name to fetch, the data set that holds the file, and the file.
ROLES = {
    "fb2m": ("fb2m", "simplequestions", _FB2M),
    "fb2m-names": ("fb2m", "fb2m-names", _NAMES),
    "glove": ("glove", "glove", _GLOVE),
    **{split: ("simplequestions", "simplequestions", file) for split, file in _SPLITS.items()},
    **{f"{split}-pools": ("pools", "pools", f"{split}.replace_ne.withpool") for split in _SPLITS},
    "relations": ("pools", "pools", _RELATION_LIST),
}
