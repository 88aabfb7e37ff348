#!/usr/bin/env bash
# Writes the sample documents with pandoc and LibreOffice. They are committed, so the tests need neither.
set -euo pipefail
out=$(dirname "$(realpath "$0")")/documents
mkdir -p "$out"
cd "$(mktemp -d)"

cat > plan.md <<'END'
# Battery

We will switch the backlight_timer off after five seconds, said the café's owner.

```{=openxml}
<w:p><w:r><w:br w:type="page"/></w:r></w:p>
```

# Colour

Yellow tested well with every walrus.[^1]

[^1]: A footnote about an otter.
END
sed '/```/,/```/d; /^\[^1/d; s/\[^1\]//' plan.md > slides.md
printf '\n::: notes\nRemember the badger.\n:::\n' >> slides.md
pandoc plan.md -o plan.docx
pandoc slides.md -o "$out/plan.pptx"
for format in odt rtf epub; do pandoc -s -M title=Plan plan.md -o "$out/plan.$format"; done
pandoc -s -M title=Plan -M document-css=false plan.md -o "$out/plan.html"

cat > plan.fods <<'END'
<?xml version="1.0" encoding="UTF-8"?>
<o:document xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
  xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
  xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:x="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
  office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><o:body><o:spreadsheet>
<t:table t:name="Battery"><t:table-row><t:table-cell><x:p>backlight_timer off after five seconds, said the café</x:p></t:table-cell></t:table-row></t:table>
<t:table t:name="Colour"><t:table-row><t:table-cell><x:p>Yellow tested well with every walrus.</x:p></t:table-cell></t:table-row></t:table>
</o:spreadsheet></o:body></o:document>
END
sed -i 's/<o:document/<office:document/; s/o:document>/office:document>/' plan.fods
soffice --headless --convert-to xlsx --outdir "$out" plan.fods
soffice --headless --convert-to odp --outdir "$out" "$out/plan.pptx"
soffice --headless --convert-to docx --outdir "$out" plan.docx
soffice --headless --convert-to pdf --outdir "$out" plan.docx
soffice --headless --convert-to ppt "$out/plan.pptx"
xz -9 --stdout plan.ppt > "$out/plan.ppt.xz"
# These two have a note, a comment, a text box and the like, each with the name of a bird.
mkdir -p "$out/../rich"
for format in doc docx odt rtf; do soffice --headless --convert-to $format --outdir "$out/../rich" "$out/../rich/rich.fodt"; done
for format in xls xlsx ods; do soffice --headless --convert-to $format --outdir "$out/../rich" "$out/../rich/rich.fods"; done
cp plan.docx locked.docx
soffice --headless --convert-to \
  'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"x"}}' \
  --outdir "$out" locked.docx
# This one needs the package numbers-parser.
python - "$out/../rich/party.numbers" <<'END'
import datetime
import sys

from numbers_parser import Document

document = Document(sheet_name="Costs", table_name="Party", num_rows=3, num_cols=4)
document.add_sheet("Guests", "List", 2, 2)
costs = [
    ["Item", "Supplier", "Cost", "Due"],
    ["Marquee", "Walrus Canvas", 840.5, datetime.datetime(2026, 3, 4)],
    ["Café band", "The Otters", 600, True],
]
guests = [["Name", "Password"], ["Badger", "tulip river"]]
for sheet, rows in zip(document.sheets, [costs, guests]):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            sheet.tables[0].write(row, column, cell)
document.save(sys.argv[1])
END

# formats.xls and formats.ods have cells with number formats. This needs XlsxWriter.
formats=$(mktemp -d)/formats.xlsx
python - "$formats" <<'END'
import sys

import xlsxwriter

with xlsxwriter.Workbook(sys.argv[1]) as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["Lender", "Rate", "Monthly", "Branch", "Due", "Hours"])
    sheet.write(1, 0, "Northgate")
    cells = {"0.00%": 0.0435, '"$"#,##0.00': 1264.9167, "00000": 731, "d mmm yyyy": 45720, "[h]:mm": 1.5 + 1 / 48}
    for column, (code, value) in enumerate(cells.items(), 1):
        sheet.write(1, column, value, book.add_format({"num_format": code}))
END
for kind in xls ods; do
    soffice --headless --convert-to "$kind" --outdir "$out/../rich" "$formats"
done
