// A few minutes of an agent's work, for the picture in the manual.

import assert from "node:assert/strict";

import { eventually } from "./editor.mjs";

const CART = `from shop.tax import rate_for


class Cart:
    def __init__(self, country):
        self.country = country
        self.items = []

    def add(self, item, count=1):
        self.items.append((item, count))

    def net(self):
        return sum(
            item.price * count
            for item, count in self.items
        )

    def total(self):
        rate = rate_for(self.country)
        return self.net() * (1 + rate)
`;

export async function stageSession(editor) {
  editor.put("shop/cart.py", CART);
  editor.put("shop/tax.py", 'RATES = {"DE": 0.19}\n');
  editor.put("README.md", "# Shop\n");
  const file_path = "shop/cart.py";
  const edits = [
    {
      file_path,
      old_string: "        self.items.append(",
      new_string: "        if count < 1:\n            raise ValueError(count)\n        self.items.append(",
    },
    { file_path, old_string: "self.net() * (1 + rate)", new_string: "cents(self.net() * (1 + rate))" },
    { file_path, old_string: "from shop.tax", new_string: "from shop.money import cents\nfrom shop.tax" },
  ];
  const results = [
    editor.agentEdits("shop/tax.py", "0.19", "19"),
    editor.agent("undo", {}),
    editor.agent("write", {
      file_path: "shop/money.py",
      content: "def cents(sum):\n    return round(sum, 2)\n",
    }),
    editor.agent("read", { file_path }),
    editor.agent("multi_edit", { edits }),
    editor.agent("write", { file_path: "tests/test_cart.py", content: "from shop.cart import Cart\n" }),
  ];
  assert.deepEqual(new Set(results), new Set(["done"]));

  await editor.typeIn("README.md", "Totals are in whole cents.");
  await editor.status("1 file guarded").waitFor();
  await editor.row("test_cart.py").waitFor();
  await editor.reviewRow("test_cart.py").waitFor();
  await editor.row("multi_edit").click();
  await eventually(async () =>
    assert.equal((await editor.diffLines("modified"))[0], "from shop.money import cents"),
  );
  await editor.page.locator(".monaco-diff-editor .char-insert").first().waitFor({ state: "attached" });
  // Colours come last, and `class` and `def` are then in another than plain text.
  await editor.page
    .locator(".editor.modified .view-line span span:not(.mtk1)", { hasText: "class" })
    .waitFor();
  await editor.row("multi_edit").hover();
}
