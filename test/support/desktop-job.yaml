# Order in the browser, total the invoice in the terminal, and save a note in the editor.
name: Total an invoice from the demo shop, and leave a note
steps:
  - { type: click, target: { role: link, name: Stoneware mug } }
  - { type: select, target: { role: combobox, name: Quantity }, values: ["3"] }
  - { type: click, target: { role: button, name: Add to cart } }
  - { type: click, target: { role: link, name: Check out } }
  - { type: type, target: { role: textbox, name: Deliver to }, text: Front desk }
  - { type: click, target: { role: button, name: Place order } }
  - { type: click, target: { role: link, name: Download invoice } }
  - { type: launch, app: terminal }
  - type: type
    text: |
      awk -F, 'NR > 1 { sum += $3 } END { printf "%s: %.2f\n", "Sum", sum }' invoice-*.csv | tee sum.txt
  - { type: extract, name: total, after: "Sum:" }
  - { type: launch, app: files }
  - { type: click, target: { role: cell, name: sum.txt }, count: 2 }
  - { type: expect, title: sum.txt - Mousepad, ms: 30000 }
  - { type: press, keys: Control+End }
  - { type: type, text: That is three mugs with delivery. }
  - { type: press, keys: Control+Shift+S }
  - { type: type, target: { role: textbox, name: "Name:" }, text: "note.txt\n" }
  - { type: expect, title: note.txt }
