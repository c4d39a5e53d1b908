"""CSV and TSV files as people have them."""

import json
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import pytest

PRICES = {
    "clean": "item,price\na,1.5\nb,-2\nc,1000\n",
    "no final newline": "item,price\na,1.5\nb,-2\nc,1000",
    "byte-order mark and CRLF": "\ufeffprice,item\r\n1.5,a\r\n-2,b\r\n1000,c\r\n",
    "carriage returns": "item,price\ra,1.5\rb,-2\rc,1000\r",
    "letter case and spaces": "Item, PRICE \na, 1.5\nb, -2\nc, 1e3\n",
    "quotes": '"item","price"\n"a, ""x""","1.5"\n"b\nb",-2\nc,"1000"\n',
    "blank rows": "\nitem,price\n\na,1.5\n\nb,-2\nc,1000\n,\n\n\n",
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
    "CR CR LF": "price\r\r\n1.5\r\r\n-2\r\r\n1000\r\r\n",
    "no-break spaces": "item;price\na;1,5\nb;-2\u00a0\nc;1\u00a0000,00\n",
    "narrow spaces": "item,price\na,1.5\nb,-2\nc,1\u202f000\n",
    "plain spaces": "item\tprice\na\t1.5\nb\t-2\nc\t1 000.0\n",
    "apostrophes": "item;price\na;1.5\nb;-2\nc;1'000.00\n",
    "spaces in one column": "price\n1.5\n-2\n1\u00a0000\n",
    "remarks": '# a 5" disk\n#\nitem,price\na,1.5\n# sold out, for now, sorry\nb,-2\nc,1000\n# end\n',
    "a header as a remark": "# item price\na 1.5\nb -2\nc 1000\n",
    "a header with a mark": "#price stock\n1.5 1\n-2 2\n1000 3\n",
    "labels with a mark": "item,price\n#a,1.5\n# b,-2\n#3,1000\n",
    "facts above": "Shop,42\nYear,2024\n\nitem,price\na,1.5\nb,-2\nc,1000\n",
    "a title like the name": "Price\nitem,price\na,1.5\nb,-2\nc,1000\n",
    "titles with commas": "Prices, May\nLeeds, England\nitem;price\na;1,5\nb;-2,0\nc;1000,0\n",
    "lists in cells": "id,sizes,price\n1,3;5;8,1.5\n2,4;6;9,-2\n3,1;2;3,1000\n",
    "a category called sum": "id,kind,price\n1,sum,1.5\n2,gap,-2\n3,sum,1000\n",
    "R's write.table": '"price" "item"\n"a b" 1.5 "x"\n"c" -2 "y"\n"d" 1000 "z"\n',
    "R's write.table with commas": '"price","n"\n"1",1.5,1\n"2",-2,2\n"3",1000,3\n',
    "R's write.table without quotes": "price\tn\na\t1.5\t1\nb\t-2\t2\nc\t1000\t3\n",
    "R's write.csv": '"","price"\n"1",1.5\n"2",-2\n"3",1000\n',
    "R's write.csv2": '"";"price"\n"1";1,5\n"2";-2\n"3";1e+03\n',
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
        ("# a b\n", ":b", []),
        ("item,price,count\ntea,4.5,12\nmilk,1.5,2\n", ":2", [4.5, 1.5]),
        ("tea,2\nmilk,4\n", ":2", [2, 4]),
        ("tea,0\nmilk,4\n", ":2", [0, 4]),
        ("2024-01-01,20,\n2024-01-02,4,ok\n2024-01-03,7,ok\n", ":2", [20, 4, 7]),
        ("1,\n2,\n3,late\n", ":1", [1, 2, 3]),
        ("tea,20\n\nmilk,4\n\nrice,7\n", ":2", [20, 4, 7]),
        ("#101,20\n#102,4\n", ":2", [20, 4]),
        ("#red,20\n#blue,4\n", ":2", [20, 4]),
        ("1,20\n#a,4\n3,7\n", ":2", [20, 4, 7]),
        ("tea 20\nmilk 4\n# end\n", ":2", [20, 4]),
        ("0,1\n2,3\n", "", [[0, 1], [2, 3]]),
        ("0\n1\n2\n3\n", "", [0, 1, 2, 3]),
        ("0\n50\n100\n", "", [0, 50, 100]),
        ("0\n97\n3\n", "", [0, 97, 3]),
        (",0\n0,5\n1,7\n", "", [5, 7]),
        (",0,1\n0,5,7\n1,6,8\n", "", [[5, 7], [6, 8]]),
        ("Shell,1\nTotal,2\nEni,3\n", ":2", [1, 2, 3]),
        ("a,1\n,2\nc,3\n,4\n", ":2", [1, 2, 3, 4]),
        ("2020,5\n2021,6\n", "", [[2020, 5], [2021, 6]]),
        ("1\n2.5\n3.5\n", "", [1, 2.5, 3.5]),
        ("My readings\n1.5,2\n3,4\n", "", [[1.5, 2], [3, 4]]),
        ("Prices, in May\n\nitem,price\ntea,4\n", ":2", [4]),
        ("Rain in May\n\nrain\n1.5\n3.5\n\n", "", [1.5, 3.5]),
        ("#rain\nmm\n1.5\n", "", [1.5]),
        ("# time in seconds\n1 2\n3 4\n# end\n", "", [[1, 2], [3, 4]]),
        ("# a, b\n1 100\n2 200\n", ":b", [100, 200]),
        ("x y\n1 100\n2 200\n", ":y", [100, 200]),
        ("# of items,price\n1,2\n", ":# of items", [1]),
        ("a,3,b\n1,2,3\n", ":b", [3]),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', "", [[5, 6], [7, 8]]),
        ('"x"\n"1" 250\n"2" 500\n', "", [250, 500]),
        (",a,b\n0,5,6\n1,7,8\n", "", [[5, 6], [7, 8]]),
        (",a,b\n0,5,6\n1,7,8\n", ":1", [0, 1]),
        (f"x\n{2**53 + 1}\n", "", [2**53 + 1]),
    ],
)
def test_layouts(lanewise, text, column, values):
    write(text)
    assert lanewise.read(f"x=t.csv{column}") == values


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": ","},
        {"delimiter": "\t", "header": "a\tb"},
        {"header": 'Two\n"long" lines, of text', "footer": "the end"},
    ],
)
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
        ("id,item,price\n1,a,1\n2,b,3\n,Total,4\n", "row 4 looks like a row of totals"),
        ("item,price\na,1\nTotal for May,1\n", "row 3 looks like a row of totals"),
        ("item;price\na;1\nb;2\nSumme;3\n", "row 4 looks like a row of totals"),
        ("item,price\na,1\nb,2\n,3\n", "row 4 looks like a row of totals"),
        ("item,price\na,1\nb,3\nTotal,4\nAverage,2\n", "row 4 looks like a row of totals"),
        ("item,price\na,1\nb,3\nSubtotal,4\nc,2\n", "row 4 looks like a row of totals"),
        ("amount,kind\n1,tax\n5,price\n", "there is no column 'price'"),
        ("tea,20\nmilk,price\nrice,7\n", "there is no column 'price'"),
        ("item,price\ntea,1,5\nmilk,2,5\n", "row 1 may be a title, or a header that does not match"),
        ('"item","price"\n"tea",1,5\n"milk",2,5\n', "row 1 may be a title, or a header that does not match"),
        ("item price\ntea 1 250\nmilk 2 500\n", "row 1 may be a title, or a header that does not match"),
        ("item,price\na,12\u00a034\n", "is not a number"),
        ("price\n1\n#N/A\n2\n", "'#N/A' is not a number"),
        ("price\n1\n#DIV/0!\n2\n", "'#DIV/0!' is not a number"),
        ("item,cost\na,1\n", "the columns are 'item', 'cost'"),
        ("price,price\n1,2\n", "several columns"),
        ("item,price\na,1\n".encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_nothing_is_guessed(lanewise, text, cause):
    write(text)
    assert cause in lanewise.error("eval", "x", "x=t.csv:price")


@pytest.mark.parametrize(
    ("text", "column", "with_header", "without"),
    [
        ("country,2022,2023\nA,1.5,2.5\n", ":3", [2.5], [2023, 2.5]),
        ("country,2022\nA,15\n", ":2", [15], [2022, 15]),
        ("Report, May\n\ncountry,2022\nA,15\n", ":2", [15], [2022, 15]),
        ("0,1\n5,7\n", "", [[5, 7]], [[0, 1], [5, 7]]),
        ("0\n1.5\n2.5\n", "", [1.5, 2.5], [0, 1.5, 2.5]),
        (",0\n3,5\n1,7\n", ":2", [5, 7], [0, 5, 7]),
        ("0;1\n2;2\n", "", [[2, 2]], [[0, 1], [2, 2]]),
        ("0,1\n2,3\n9,4\n", "", [[2, 3], [9, 4]], [[0, 1], [2, 3], [9, 4]]),
        ("0\n97\n1643\n", "", [97, 1643], [0, 97, 1643]),
        ("0\n1e-07\n2.5\n", "", [1e-7, 2.5], [0, 1e-7, 2.5]),
        ("400,500\n0.5,0.25\n1.5,2.5\n", ":1", [0.5, 1.5], [400, 0.5, 1.5]),
        ("time,0.5\n1,7\n2,8\n", ":2", [7, 8], [0.5, 7, 8]),
    ],
)
def test_a_doubtful_header_is_asked_about(lanewise, text, column, with_header, without):
    write(text)
    assert "--header yes or --header no" in lanewise.error("eval", "x", f"x=t.csv{column}")
    assert lanewise.read(f"x=t.csv{column}", "--header", "yes") == with_header
    assert lanewise.read(f"x=t.csv{column}", "--header", "no") == without


@pytest.mark.parametrize(
    ("text", "option", "as_one", "as_several"),
    [
        ("wert\n1,5\n2,25\n", "--decimal=comma", [1.5, 2.25], [[1, 5], [2, 25]]),
        ('"wert"\n1,5\n2,25\n', "--decimal=comma", [1.5, 2.25], [[1, 5], [2, 25]]),
        ("wert\n5,5\n2,25\n", "--delimiter=none", [5.5, 2.25], [[5, 5], [2, 25]]),
        ("1,05\n2,25\n", "--decimal=comma", [1.05, 2.25], [[1, 5], [2, 25]]),
        ("amount\n1 250\n2 500\n", "--delimiter=none", [1250, 2500], [[1, 250], [2, 500]]),
        ("3 250\n2 500\n", "--delimiter=none", [3250, 2500], [[3, 250], [2, 500]]),
    ],
)
def test_rows_that_may_be_one_number_are_asked_about(lanewise, text, option, as_one, as_several):
    write(text)
    assert "may be one number or several" in lanewise.error("eval", "x", "x=t.csv")
    assert lanewise.read("x=t.csv", option) == as_one
    assert lanewise.read("x=t.csv", "--header=no", "--delimiter", "comma" if "," in text else "space") == as_several


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("tea,\nmilk,4\nrice,7\n", ":2", "row 1, column 2: the cell is empty"),
        ("tea\nmilk,4\nrice,7\n", ":2", "row 1, column 2: the row has fewer cells"),
        ("tea,5\n\nmilk,1,2\nrice,3,4\n", ":2", "row 1, column 3: the row has fewer cells"),
        ("item,price\ntea,unknown\nmilk,4\n", ":2", "row 2, column 2 ('price'): 'unknown'"),
        ("tea,unknown,3\nmilk,4,5\n", ":2", "may be a header or data"),
        ("Unit price\nunknown\n1.5\n", "", "row 2, column 1"),
        ("a,3\nb,4\n", ":3", "there is no column '3'"),
        ("wert\n2\n1,5\n3,75\n", "", "may be one number or several"),
        ("wert\n1\u00a0250,5\n", "", "may be one number or several"),
        ("# 101,20\n# 102,4\n", "", "like remarks"),
        ("# tea,20\nmilk,4\n", ":2", "like remarks"),
        ('"a" "b"\n"1" 5 6\n', ":1", "choose the column by name"),
    ],
)
def test_a_doubtful_row_is_never_passed_over(lanewise, text, column, cause):
    write(text)
    assert cause in lanewise.error("eval", "x", f"x=t.csv{column}")


def test_a_position_that_is_also_a_name(lanewise):
    write("0,1,2\n5,6,7\n")
    assert ":#2 for the position, or :#3" in lanewise.error("eval", "x", "x=t.csv:2", "--header", "yes")
    assert lanewise.read("x=t.csv:#2", "--header", "yes") == [6]
    assert lanewise.read("x=t.csv:0") == [5]


@pytest.mark.parametrize(
    "text",
    [
        "rain,wind\n1.5,7\n,\n3.5,9\n,\n",
        "rain,wind\n1.5,7\nNA,8\n\n3.5,9\n",
        "rain;wind\n1,5;7\n;8\n3,5;9\n",
        "rain\n1.5\n\n3.5\n\n",
        "rain\twind\n1.5\t7\n\\N\t8\n3.5\t9\n",
        "rain\r\n1.5\r\n\r\n3.5\r\n",
        "rain\r\r\n1.5\r\r\n\r\r\n3.5\r\r\n",
        "rain\r1.5\r\r3.5\r",
        'rain\n1.5\n""\n3.5\n',
        '"rain"\n"1" 1.5\n"2" NA\n"3" 3.5\n',
    ],
)
def test_missing_values_are_errors_or_nan(lanewise, text):
    write(text)
    error = lanewise.error("eval", "x", "x=t.csv:rain")
    assert "row 3" in error
    assert "--missing nan" in error
    assert lanewise.read("x=t.csv:rain", "--missing", "nan") == [1.5, "nan", 3.5]


def test_missing_values_in_a_matrix_and_in_integers(lanewise):
    write("1,\n,\n3,4\n")
    assert lanewise.read("x=t.csv", "--missing", "nan") == [[1, "nan"], ["nan", "nan"], [3, 4]]
    assert "only floats can hold nan" in lanewise.error("eval", "x", "x:i32=t.csv", "--missing", "nan")


def random_table(random):
    """A file, the name and position of a column in it, that column's values, and whether it must be read."""
    rows, width = random.randint(1, 5), random.randint(1, 4)
    delimiter = random.choice(",;\t| ")
    makers = {
        "whole": lambda: random.randint(0, 12),
        "fraction": lambda: random.randint(-99, 99) + 0.25,
        "text": lambda: random.choice(["tea", "#7", "ok", "2024-05-01"]),
    }
    kinds = [random.choice(list(makers)) for _ in range(width)]
    column = random.randrange(width)
    kinds[column] = random.choice(["whole", "fraction"])
    table = [[makers[kind]() for kind in kinds] for _ in range(rows)]
    lines = [delimiter.join(map(str, row)) for row in table]
    if delimiter == ";" and width > 1:
        lines = [line.replace(".", ",") for line in lines]
    has_header = random.random() < 0.6
    if has_header:
        lines.insert(0, delimiter.join("abcd"[:width]))
    lines = random.choice([[], [], ["# made today"], ["Readings, by day", ""]][: 3 + has_header]) + lines
    text = "".join(line + random.choice(["\n", "\r\n", "\r\r\n"]) for line in lines)
    choices = [str(column + 1)] + ["abcd"[column]] * has_header
    return text, random.choice(choices), [row[column] for row in table], has_header


def test_random_tables_are_read_rightly_or_asked_about(lanewise):
    random = Random(1)
    for _ in range(300):
        text, column, values, has_header = random_table(random)
        write(text)
        done = subprocess.run([lanewise.path, "eval", "x", f"x=t.csv:{column}", "--json"], capture_output=True)
        if done.returncode == 0 or has_header:
            assert json.loads(done.stdout or "null") == {"result": values}, (text, column, done.stderr)
        else:
            assert lanewise.read(f"x=t.csv:{column}", "--header", "no") == values, (text, column)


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
