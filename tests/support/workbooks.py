"""The smallest .xlsx and .ods files, from the XML of their cells."""

import zipfile
from io import BytesIO
from xml.sax.saxutils import escape

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(parts):
    with zipfile.ZipFile(data := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def xlsx_rows(*rows):
    """A cell is a number, a text, or XML that starts with <c."""

    def cell(value):
        if not isinstance(value, str):
            return f"<c><v>{value}</v></c>"
        text = f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        return value if value.startswith("<c") else text if value else "<c/>"

    return "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)


def xlsx(sheets, *, shared=(), hidden=(), settings="", after=""):
    """`sheets` has the XML of each sheet's rows, and `after` is what follows those rows."""
    listed, links, parts = "", "", {}
    for number, (name, rows) in enumerate(sheets.items(), 1):
        state = "hidden" if name in hidden else "visible"
        listed += f'<sheet name="{name}" sheetId="{number}" state="{state}" r:id="s{number}"/>'
        target = f"worksheets/sheet{number}.xml"
        links += f'<Relationship Id="s{number}" Type="{OFFICE}/worksheet" Target="{target}"/>'
        parts[f"xl/{target}"] = f"<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>"
    root = f'<Relationship Id="b" Type="{OFFICE}/officeDocument" Target="xl/workbook.xml"/>'
    book = f'<workbook xmlns:r="{OFFICE}"><sheets>{listed}</sheets>{settings}</workbook>'
    strings = "".join(f"<si><t>{text}</t></si>" for text in shared)
    return zipped(
        {
            "_rels/.rels": f"<Relationships>{root}</Relationships>",
            "xl/workbook.xml": book,
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            "xl/sharedStrings.xml": f"<sst>{strings}</sst>",
            **parts,
        }
    )


def ods_cell(text, attributes='office:value-type="string"'):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def ods_row(*cells, times=1):
    repeated = f'table:number-rows-repeated="{times}"'
    return f"<table:table-row {repeated}>{''.join(cells)}</table:table-row>"


def ods(rows):
    table = f'<table:table table:name="May">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )
