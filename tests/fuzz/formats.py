"""The readers of tables and test sets. Each gives blocks whose columns are equally long."""

import csv
from io import StringIO

import workbooks

from fastnlg.io.formats.base import Request
from fastnlg.io.formats.delimited import read_delimited
from fastnlg.io.formats.transcripts import read_kaldi, read_trn
from fastnlg.io.formats.wmt import read_sgml, read_xml
from fastnlg.io.formats.workbooks import read_workbook
from fuzz.target import as_file, outcome, target

SGML = b"""<tstset trglang=en><DOC docid="d 1" sysid='a' genre="news"><p>
<seg id="1"> R&D &amp; &#233; < b </seg><seg id="2"/></p></DOC></tstset>"""
NIST = b"""<!DOCTYPE mteval SYSTEM "mteval.dtd"><mteval><tstset sysid="a">
<doc docid="d"><seg id="1">low &amp; <![CDATA[<tide>]]></seg></doc></tstset></mteval>"""
WMT = b"""<?xml version="1.0" encoding="utf-8"?><dataset><doc id="d" domain="news">
<src lang="de"><seg id="1">Ebbe</seg></src><ref translator="A"><seg id="1">low tide</seg></ref>
<hyp system="a"><seg id="1">ebb</seg></hyp><hyp system="b"><seg id="1"/></hyp></doc></dataset>"""


def _rows(read, data):
    columns = {"hypothesis": "--hypothesis-column", "reference": None, "id": None}
    rows = []
    for block in read(Request(str(as_file(data)), columns)):
        lists = [c if isinstance(c, list) else c.to_pylist() for c in block.columns.values()]
        assert set(map(len, lists)) == {block.size}
        rows += map(list, zip(*lists, strict=True))
    return rows


@target(lambda: [b'"low, ""ebb""\n tide",5" tall\r\n', b'a,\n"",\xc3\xa9\n', b'a,b\n,\n"c\r",d'])
def delimited(data):
    """An empty row sends a block from pyarrow to the csv module, and must change nothing."""
    header = b"hypothesis,reference\n"
    fast, slow = (outcome(_rows, read_delimited, header + gap + data) for gap in (b"", b",\n"))
    assert fast == slow
    if fast and "\ufeff" not in data.decode():
        rows = list(csv.reader(StringIO(data.decode(), newline="")))
        assert all(row in [cells[:2] for cells in rows] for row in fast)


@target(lambda: [SGML])
def sgml(data):
    assert _rows(read_sgml, data)


@target(lambda: [NIST, WMT])
def xml(data):
    _rows(read_xml, data)


@target(lambda: [b"a_1 low  tide\r\n\na_2\n"])
def kaldi(data):
    assert all(name.split() == [name] for name, _ in _rows(read_kaldi, data))


@target(lambda: [b";; note\nlow (uh) {breath} tide (a_1)\r\n\n(a_2)\n"])
def trn(data):
    assert all(name for name, _ in _rows(read_trn, data))


@target(lambda: [workbooks.xlsx_rows(["hypothesis"], [7], ['<c t="s"><v>0</v></c>']).encode()])
def xlsx(data):
    """The bytes are the rows of a sheet, since a change to a zip file only breaks its checksum."""
    _rows(read_workbook, workbooks.xlsx({"May": data.decode()}, shared=["low tide"]))


@target(lambda: [workbooks.ods_row(workbooks.ods_cell("hypothesis"), times=2).encode()])
def ods(data):
    _rows(read_workbook, workbooks.ods(data.decode()))
