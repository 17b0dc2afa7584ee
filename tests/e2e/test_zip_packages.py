"""Problem packages as zips: what people make, and what must not be unpacked."""

import stat
import struct
import zipfile

import pytest

PACKAGE = {
    "problem.yaml": "name: Sum\n",
    ".timelimit": "2\n",
    "data/secret/1.in": "3 4\n",
    "data/secret/1.ans": "7\n",
}


class Link(str):
    pass


def make_zip(site, entries, name="sum.zip"):
    path = site.problems / name
    with zipfile.ZipFile(path, "w") as archive:
        for entry, content in entries.items():
            info = zipfile.ZipInfo(entry)
            kind = stat.S_IFLNK if isinstance(content, Link) else stat.S_IFREG
            info.external_attr = (kind | 0o600) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return path


def refusal(site, adder):
    return site.ctl("run", "sum", adder, status=2).stderr


@pytest.mark.parametrize(
    "name, rename",
    [
        ("sum.zip", lambda entry: entry),
        ("sum.kpp", lambda entry: f"other-name/{entry}"),
        ("sum.ZIP", lambda entry: f"sum/{entry}".replace("/", "\\")),
    ],
    ids=["contents", "folder", "windows"],
)
def test_a_zip_is_graded_like_its_folder(site, adder, name, rename):
    entries = {
        **PACKAGE,
        "data/secret/2.in": Link("1.in"),
        "data/secret/2.ans": Link("../secret/1.ans"),
        "attachments/größe.txt": "",
    }
    litter = {"__MACOSX/sum/._problem.yaml": "", ".DS_Store": ""}
    make_zip(site, {**{rename(entry): text for entry, text in entries.items()}, **litter}, name)
    record = site.grade("sum", adder)
    assert record["verdict"] == "AC"
    assert [test["name"] for test in record["tests"]] == ["secret/1", "secret/2"]


def test_a_zip_cannot_reach_outside_its_folder(site, adder):
    outside = site.file("secret", "kept")
    cases = [
        ({"../" * 9 + str(outside): "x"}, "would be outside"),
        ({str(outside): "x"}, "would be outside"),
        ({"..\\x": "x"}, "would be outside"),
        ({"d": Link(outside.parent), "d/secret": "x"}, "d/secret lies behind a link"),
        ({"f": Link(outside), "./f": "x"}, "f is in the zip twice"),
        ({"data/secret/2.in": Link(outside)}, "data/secret/2.in leads out"),
        ({"d/" * 40 + "f": "x"}, "too long or too deep"),
    ]
    for entries, message in cases:
        make_zip(site, {**PACKAGE, **entries})
        assert message in refusal(site, adder)
        assert outside.read_text() == "kept"


def test_a_damaged_or_oversized_zip_is_refused(site, adder):
    path = make_zip(site, PACKAGE)
    whole = path.read_bytes()
    local, central = whole.index(b"PK\3\4"), whole.index(b"PK\1\2")

    def patched(local_offset, value):
        """The first entry has each field twice: in the directory it is two bytes further on."""
        data = bytearray(whole)
        for start in (local + local_offset, central + local_offset + 2):
            data[start : start + len(value)] = value
        return data

    cases = [
        (whole[:-30], "sum.zip: it is not a zip, or it is cut short"),
        (patched(14, b"crc!"), "CRC"),
        (patched(6, b"\1"), "problem.yaml is encrypted"),
    ]
    for data, message in cases:
        path.write_bytes(data)
        assert message in refusal(site, adder)

    make_zip(site, {"first": "x" * 10, "second": "x"})
    whole = path.read_bytes()
    local, central = whole.rindex(b"PK\3\4"), whole.rindex(b"PK\1\2")
    path.write_bytes(patched(22, struct.pack("<I", 2**32 - 2)))
    assert "the zip unpacks to more than 4 GiB" in refusal(site, adder)


def test_a_zip_with_too_many_entries_is_refused(site, adder):
    # One folder's entry, repeated: zipfile itself would take seconds to write so many.
    path = make_zip(site, {"d/": ""})
    whole, count = path.read_bytes(), 100_001
    central, end = whole.index(b"PK\1\2"), whole.index(b"PK\5\6")
    directory = b"".join(
        whole[central : central + 42] + struct.pack("<I", i * central) + whole[central + 46 : end]
        for i in range(count)
    )
    place = struct.pack("<IIH", len(directory), count * central, 0)
    path.write_bytes(whole[:central] * count + directory + whole[end : end + 12] + place)
    assert "the zip has more than 100000 files and folders" in refusal(site, adder)
