"""Name the files that are often taken for word vectors."""

import re

from skemb.exceptions import VectorFileError

_AS_ARRAYS = "and pass the words and the matrix to WordVectors"
_KINDS = {
    rb"\s{0,255}\Z": "is empty",
    rb"\s*<(?i:!doctype|html|\?xml)": "is a web page: the download has failed",
    rb"version https://git-lfs": "is a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "is UTF-32 text. Pass encoding='utf-32'",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Pass encoding='utf-16'",
    rb"(?:[\t-~]\0){4}": "looks like UTF-16 text. Pass encoding='utf-16-le'",
    rb"(?:\0[\t-~]){4}": "looks like UTF-16 text. Pass encoding='utf-16-be'",
    rb"PK\x03\x04.{26}[\w./-]{1,99}\.npy": (
        f"is NumPy's .npz, a ZIP archive of arrays. Read it with numpy.load, {_AS_ARRAYS}"
    ),
    rb"PK\x03\x04": "is a ZIP archive. Unpack it, or pass zipfile.ZipFile(path).open(member)",
    rb".{257}ustar": "is a tar archive. Unpack it, or pass tarfile.open(path).extractfile(member)",
    rb"7z\xbc\xaf\x27\x1c": "is a 7z archive. Unpack it",
    rb"Rar!\x1a\x07": "is a RAR archive. Unpack it",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ": "is compressed twice. Unpack it once",
    rb"\x04\x22\x4d\x18|\x1f\x9d|\x5d\0\0": "is compressed with LZ4, LZMA or compress. Unpack it",
    rb"\x89HDF\r\n": f"is HDF5. Read it with h5py or pandas.read_hdf, {_AS_ARRAYS}",
    rb"\x93NUMPY": f"is NumPy's .npy, which has no words. Read it with numpy.load, {_AS_ARRAYS}",
    rb"PAR1": f"is Parquet. Read it with pandas.read_parquet, {_AS_ARRAYS}",
    rb"SQLite format 3": f"is an SQLite database, such as Magnitude's. Query it, {_AS_ARRAYS}",
    rb'.{4}\0{4}\{"': f"holds safetensors. Read it with that library, {_AS_ARRAYS}",
    rb"\x80[\x02-\x05]": "is a pickle, perhaps gensim's. Save it there with save_word2vec_format",
    rb'\s*(?:\{\s*"|\[\s*[\[{"])': f"is JSON. Read it with json.load, {_AS_ARRAYS}",
}


def foreign_file_error(start: bytes) -> VectorFileError | None:
    """For a file that could not be read: a word could begin like any of these."""
    for pattern, problem in _KINDS.items():
        if re.match(pattern, start, re.DOTALL):
            return VectorFileError(f"The file {problem}.")
    return None
