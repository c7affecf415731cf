"""Makes the sample documents beside this file, with the programs that people's own files come from.

It needs LibreOffice, and openpyxl, xlsxwriter, python-docx, reportlab and pillow from PyPI.
"""

import datetime
import os
import subprocess
import tempfile

import docx
import openpyxl
import xlsxwriter
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

os.chdir(os.path.dirname(os.path.abspath(__file__)))


def convert(source, target):
    with tempfile.TemporaryDirectory() as folder:
        kind = target.split('.')[-1]
        profile = f'-env:UserInstallation=file://{folder}/profile'
        subprocess.run(['soffice', profile, '--headless', '--convert-to', kind, '--outdir', folder, source], check=True)
        with open(f"{folder}/{source.split('.')[0]}.{kind}", 'rb') as made, open(target, 'wb') as kept:
            kept.write(made.read())


book = openpyxl.Workbook()
sheet = book.active
sheet.title = 'Ledger'
sheet.append(['March'])
sheet.merge_cells('A1:D1')
sheet.append(['Date', 'Debit', 'Credit', 'Note'])
sheet.append([datetime.date(2031, 3, 4), 1234.5, None, 'Rent | office'])
sheet.append([datetime.date(2031, 3, 9), None, 310, 'Refund\nin part'])
sheet.append(['Total', '=SUM(B3:B4)', '=SUM(C3:C4)'])
for row in (3, 4, 5):
    sheet.cell(row, 1).number_format = 'd mmm yyyy'
    sheet.cell(row, 2).number_format = sheet.cell(row, 3).number_format = '#,##0.00'
rates = book.create_sheet('Rates')
for column, (value, pattern) in enumerate(
    [(0.075, '0.0%'), (42, '00000'), (-12, '"$"0.00;("$"0.00)'), (123456789012, 'General'), (True, 'General'), (1.5, '[h]:mm')], 2
):
    rates.cell(2, column, value).number_format = pattern
book.create_sheet('Old').sheet_state = 'hidden'
book.save('openpyxl.xlsx')
convert('openpyxl.xlsx', 'libreoffice.xlsx')

book = xlsxwriter.Workbook('xlsxwriter.xlsx', {'date_1904': True})
sheet = book.add_worksheet()
sheet.write_datetime('A1', datetime.date(2031, 3, 4), book.add_format({'num_format': 14}))
sheet.write_rich_string('B1', 'Very ', book.add_format({'bold': True}), 'late')
sheet.write_formula('C1', '=1+2')
book.close()

letter = docx.Document()
letter.sections[0].header.paragraphs[0].text = 'Acme Ltd'
letter.add_heading('Terms', 1)
for text in ('Pay in 30 days', 'Keep the receipt'):
    letter.add_paragraph(text, style='List Number')
letter.add_paragraph('No cash', style='List Bullet')
table = letter.add_table(4, 3)
for row, texts in zip(table.rows, [('Debit', 'Credit', 'Note'), ('', '310', 'Refund'), ('12', '', 'a | b\nc'), ('', '', 'Due')]):
    for cell, text in zip(row.cells, texts):
        cell.text = text
table.cell(3, 0).merge(table.cell(3, 1)).text = 'Both'
letter.save('python-docx.docx')
convert('python-docx.docx', 'libreoffice.pdf')

with open('clauses.html', 'w') as page:
    page.write(
        '<ol start=4><li><p>Scope<ol type=a><li><p>Goods<li><p>Services</ol><li><p>Price<ol type=a><li><p>Net</ol></ol>'
        '<p>Between</p><ol type=I><li><p>First<li><p>Second</ol>'
    )
subprocess.run(['soffice', '--headless', '--convert-to', 'docx:MS Word 2007 XML', 'clauses.html'], check=True)
os.remove('clauses.html')

rows = [['Date', 'Item', 'Debit', 'Credit'], ['4 Mar', 'Office rent', '1,234.50', ''], ['9 Mar', 'Refund', '', '310.00']]
SimpleDocTemplate('statement.pdf').build([Table(rows, style=[('ALIGN', (2, 0), (-1, -1), 'RIGHT')])])

wrapped = Canvas('wrapped.pdf')
for x, y, text in ((72, 700, 'Code'), (200, 700, 'tulip-77'), (200, 686, '81-gate'), (300, 700, '2.08')):
    wrapped.drawString(x, y, text)
wrapped.setFontSize(8)
wrapped.drawString(323.4, 704, '3')
wrapped.setFontSize(12)
for x, text in ((72, 'Sum'), (200, '12'), (300, '4')):
    wrapped.drawString(x, 670, text)
wrapped.save()

form = Canvas('form.pdf')
for y, label in ((700, 'Name'), (670, 'Insured'), (640, 'Smoker'), (610, 'Country')):
    form.drawString(72, y, label)
form.acroForm.textfield(name='name', value='Ada Lovelace', x=150, y=695, height=18)
form.acroForm.checkbox(name='insured', checked=True, x=150, y=667, size=14)
form.acroForm.checkbox(name='smoker', x=150, y=637, size=14)
form.acroForm.choice(name='country', value='fr', options=[('France', 'fr'), ('Peru', 'pe')], x=150, y=605, height=18)
form.showPage()
form.rotate(90)
form.drawString(100, -100, 'Turned on its side')
form.drawString(100, -115, 'over two lines')
form.save()

photo = Image.new('1', (600, 800), 1)
ImageDraw.Draw(photo).text((60, 80), 'Total due: 481.20', font=ImageFont.load_default(40))
scan = Canvas('scan.pdf')
scan.drawString(72, 700, 'The bill is on the next page. Your code is tulip-7781-gate.')
scan.showPage()
scan.drawImage(ImageReader(photo), 0, 0, 595, 842)
scan.drawString(280, 20, 'Page 2')
scan.save()

locked = Canvas('encrypted.pdf', encrypt='open sesame')
locked.drawString(72, 700, 'Locked')
locked.save()
