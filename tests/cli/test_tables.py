"""CSV and TSV files as people have them."""

from pathlib import Path

import numpy as np
import pytest

PRICES = {
    "clean": "item,price\na,1.5\nb,-2\nc,1000\n",
    "no final newline": "item,price\na,1.5\nb,-2\nc,1000",
    "byte-order mark and CRLF": "\ufeffprice,item\r\n1.5,a\r\n-2,b\r\n1000,c\r\n",
    "carriage returns": "item,price\ra,1.5\rb,-2\rc,1000\r",
    "letter case and spaces": "Item, PRICE \na, 1.5\nb, -2\nc, 1e3\n",
    "quotes": '"item","price"\n"a, ""x""","1.5"\n"b\nb",-2\nc,"1000"\n',
    "blank rows": "\nitem,price\n\na,1.5\n,\nb,-2\nc,1000\n\n\n",
    "title": "Prices, as of May\n\nitem,price,stock\na,1.5,1\nb,-2,2\nc,1000,3\n",
    "padded title": "Prices,\nitem,price\na,1.5\nb,-2\nc,1000\n",
    "tabs": "item\tprice\na b\t1.5\nb,c\t-2\nc\t1000\n",
    "semicolons and decimal commas": "item;price\na;1,5\nb;-2\nc;1000\n",
    "semicolons and thousands": "item;price\na;1,5\nb;-2\nc;1.000,00\n",
    "semicolons and decimal points": "item;price\na;1.5\nb;-2\nc;1000\n",
    "thousands": 'item,price\na,1.5\nb,\u22122\nc,"1,000.00"\n',
    "delimiters at the ends": "item,price,\na,1.5,\nb,-2,\nc,+1000,\n",
    "an index column": ",price\n0,1.5\n1,-2\n2,1000\n",
    "gaps in other columns": "price,note\n1.5,\n-2,fine\n1000,\n",
    "Excel's separator line": "sep=;\nitem;price\na;1,5\nb;-2\nc;1000\n",
}


def write(text):
    Path("t.csv").write_bytes(text.encode())


@pytest.mark.parametrize("form", PRICES)
def test_a_named_column_reads_like_a_clean_one(lanewise, form):
    write(PRICES[form])
    assert lanewise.read("x=t.csv:price") == [1.5, -2, 1000]


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("1\n2\n", "", [1, 2]),
        ("x\n1\n2\n", "", [1, 2]),
        ("1,2\n3,4\n", "", [[1, 2], [3, 4]]),
        ("My readings\na,b\n1,2\n3,4\n", "", [[1, 2], [3, 4]]),
        ("1,2\n3,4\n", ":2", [2, 4]),
        ("name,2024\na,5\n", ":2024", [5]),
        ("Größe,n\n1,2\n", ":GRÖßE", [1]),
        ("a,A\n1,2\n", ":A", [2]),
        ("t:s,n\n1,2\n", ":t:s", [1]),
        ("ok\nTRUE\nfalse\n", "", [True, False]),
        ("x\n", ":x", []),
        (f"x\n{2**53 + 1}\n", "", [2**53 + 1]),
    ],
)
def test_layouts(lanewise, text, column, values):
    write(text)
    assert lanewise.read(f"x=t.csv{column}") == values


@pytest.mark.parametrize("options", [{}, {"delimiter": ","}, {"delimiter": "\t", "header": "a\tb"}])
def test_what_numpy_saves_as_text(lanewise, options):
    array = np.random.default_rng(1).normal(size=(2000, 2))
    np.savetxt("t.csv", array, **options)
    assert lanewise.read("x=t.csv") == array.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,price\na,1\nb,\n", "row 3, column 2 ('price'): the cell is empty"),
        ("item,price\na,N/A\nb,1\n", "row 2, column 2 ('price'): 'N/A' is not a number"),
        ("item,price\na,1\n\nb,$2\n", "row 4, column 2"),
        ('item,price\na,"1,234"\n', "row 2, column 2 ('price'): '1,234' may be thousands or a fraction"),
        ("item;price\na;1.234\n", "row 2, column 2 ('price'): '1.234' may be thousands or a fraction"),
        ("item;price\na;1,5\nb;2.5\n", "row 3, column 2"),
        ("item,price\na,1\nb\nc,2\n", "row 3, column 2: the row has fewer cells"),
        ("item,price\na,1\nb,1,5\nc,2\n", "row 3, column 3: the row has more cells"),
        ('item,price\na,1\n"b,2\n', "a quote is never closed"),
        ("item,price\na,1\nb,2\nTotal,3\n", "row 4 looks like a row of totals"),
        ("item,cost\na,1\n", "the columns are 'item', 'cost'"),
        ("price,price\n1,2\n", "several columns"),
        ("item,price\na,1\n".encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_nothing_is_guessed(lanewise, text, cause):
    write(text)
    assert cause in lanewise.error("eval", "x", "x=t.csv:price")


def test_the_decimal_mark_can_be_stated(lanewise):
    write('item,price\na,"1,234"\n')
    assert lanewise.read("x=t.csv:price", "--decimal", "point") == [1234]
    assert lanewise.read("x=t.csv:price", "--decimal", "comma") == [1.234]


def test_cells_must_fit_the_parameter(lanewise):
    write("x\n1.0\n300\n")
    assert lanewise.read("x:i16=t.csv") == [1, 300]
    assert "row 3, column 1 ('x'): '300' is not a value of type u8" in lanewise.error("eval", "x", "x:u8=t.csv")


def test_a_vector_needs_one_column(lanewise):
    write("a,b\n1,2\n")
    assert "FILE:COLUMN, from 'a', 'b'" in lanewise.error("run", "drawdown.lw", "price=t.csv")
