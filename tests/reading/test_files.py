import bz2
import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from causaltoolkit.data.reading import limits
from causaltoolkit.data.reading.load import load, read
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.options import DataOptions


def assert_same(found, clean):
    assert list(found) == list(clean)
    assert list(found.index) == list(clean.index)
    np.testing.assert_allclose(found, clean, rtol=1e-14)


def under_header(text, row):
    return text.replace("\n", f"\n{row}\n", 1)


def german(frame):
    return frame.map(lambda value: f"{value:,}".translate(str.maketrans(",.", ".,")))


SPELLINGS = {
    "plain": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(sep="\t"),
    "bars": lambda f: f.to_csv(sep="|"),
    "aligned with spaces": lambda f: f.reset_index().to_string(index=False),
    "decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "decimal commas in quotes": lambda f: f.to_csv(decimal=","),
    "decimal commas and spaces": lambda f: f.to_csv(sep=" ", decimal=","),
    "thousands points": lambda f: german(f).to_csv(sep=";", date_format="%d.%m.%Y"),
    "thousands commas": lambda f: f.map("{:,}".format).to_csv(),
    "all quoted": lambda f: f.to_csv(quoting=csv.QUOTE_ALL),
    "byte order mark and CRLF": lambda f: "\ufeff" + f.to_csv(lineterminator="\r\n"),
    "CR": lambda f: f.to_csv(lineterminator="\r"),
    "newest first": lambda f: f[::-1].to_csv(),
    "shuffled": lambda f: f.sample(frac=1, random_state=0).to_csv(),
    "title": lambda f: "River data, 2023\n\n" + f.to_csv(),
    "padded title": lambda f: "River data,,\nStation,4711,\n,,\n" + f.to_csv(),
    "title over two lines": lambda f: '"River\ndata"\n' + f.to_csv(),
    "metadata": lambda f: "lat,47.1\nlon,8.2\nheight,400\nfrom,2023-01-01\n" + f.to_csv(),
    "a table of metadata": lambda f: "lat,lon,height\n47.1,8.2,400\n\n" + f.to_csv(),
    "long preamble": lambda f: "# a remark, at some length\n" * 150 + f.to_csv(),
    "sep line": lambda f: "sep=;\n" + f.to_csv(sep=";"),
    "units": lambda f: under_header(f.to_csv(), "day,mm,m³/s"),
    "units in brackets": lambda f: under_header(f.to_csv(), ",[l],[cfs]"),
    "column formats": lambda f: under_header(f.assign(agency="US").to_csv(), "20d,14n,14n,5s"),
    "groups above names": lambda f: ",Weather,River\n" + f.to_csv(),
    "total": lambda f: f.to_csv() + "Total,1.5,70000\n",
    "footnotes": lambda f: f.to_csv() + ',,\nSource: a gauge\n"Note: raw, unchecked"\n',
    "footnote with many commas": lambda f: f.to_csv() + "\nWith thanks to A, B, C, D and E\n",
    "separator at the end of rows": lambda f: f.to_csv().replace("\n", ",\n").replace(",\n", "\n", 1),
    "blank lines": lambda f: f.to_csv().replace("\n", "\n\n"),
    "row numbers": lambda f: f.reset_index().to_csv(),
    "row names of R": lambda f: f.reset_index().rename(lambda row: row + 1).to_csv(index_label=False),
    "date last": lambda f: f.reset_index()[["rain", "Débit", "date"]].to_csv(index=False),
    "text column": lambda f: f.assign(remark="dry; calm").to_csv(),
    "decomposed accents": lambda f: f.to_csv().replace("é", "e\u0301"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(spelling, clean, write):
    assert_same(read(write(SPELLINGS[spelling](clean))), clean)


def test_compressed_and_binary_formats(clean, write, tmp_path):
    assert_same(read(write(gzip.compress(clean.to_csv().encode()), "data.csv.gz")), clean)
    assert_same(read(write(bz2.compress(clean.to_csv(sep="\t").encode()), "data.TSV.BZ2")), clean)
    clean.to_parquet(tmp_path / "data.parquet")
    assert_same(read(tmp_path / "data.parquet"), clean)
    np.save(tmp_path / "data.npy", clean.to_numpy())
    np.testing.assert_array_equal(read(tmp_path / "data.npy"), clean)


def test_a_workbook_is_read_from_its_fullest_sheet_unless_one_is_named(clean, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        clean[:20].to_excel(book, sheet_name="first days")
        clean.to_excel(book, sheet_name="all", startrow=3, startcol=2)
        book.sheets["all"]["A1"] = "River data"
    assert_same(read(path), clean)
    assert "'first days'" in read(path).attrs["notes"][0]
    assert_same(read(path, sheet="first days"), clean[:20])
    with pytest.raises(DataError, match="Did you mean 'all'"):
        read(path, sheet="al")


@pytest.mark.parametrize("separator", [",", ";", " ", "\t"])
def test_a_file_without_a_header_keeps_its_first_row(separator, clean, write):
    found = read(write("Rain and flow\n" + clean.to_csv(sep=separator, header=False, index=False)))
    assert list(found) == ["x0", "x1"]
    np.testing.assert_allclose(found, clean)


@pytest.mark.parametrize("header", ["0,1", "# rain,flow", "rain,2"])
def test_headers_that_look_like_data_or_comments(header, clean, write):
    found = read(write(f"{header}\n" + clean.to_csv(header=False, index=False)))
    assert list(found) == header.removeprefix("# ").split(",")
    np.testing.assert_allclose(found, clean)


def test_a_footnote_with_separators_under_a_long_table(write):
    found = read(write("a,b\n" + "1,7\n4,2\n" * 300 + "Sources: A, B, C and D\n"))
    assert found.sum().to_dict() == {"a": 1500, "b": 2700}


def test_numbers_as_column_names(clean, write):
    clean.columns = ["10035801", "11402001"]
    assert_same(read(write("Gauges\n" + clean.to_csv())), clean)


def test_two_header_rows_tell_repeated_names_apart(clean, write):
    rows = pd.concat([clean, -clean], axis=1).to_csv(header=False)
    found = read(write(",Bern,,Basel,\ndate,rain,flow,rain,flow\n" + rows))
    assert list(found) == ["Bern rain", "Bern flow", "Basel rain", "Basel flow"]


def test_rows_of_missing_values_are_gaps_where_there_is_no_time(write):
    found = read(write("a,b\n1.5,7\n,\n3,2\n4,NA\n9,1\n"))
    np.testing.assert_array_equal(found, [[1.5, 7], [np.nan, np.nan], [3, 2], [4, np.nan], [9, 1]])


def test_tiny_and_huge_numbers_keep_their_digits(write):
    found = read(write("a,b\n0.000000000000000123456789,1000000000.123456\n0.000000000000000987654321,2\n"))
    np.testing.assert_allclose(found, [[1.23456789e-16, 1000000000.123456], [9.87654321e-16, 2]], rtol=1e-15)


def test_thousands_points_far_down_a_file_are_not_taken_for_decimals(write):
    path = write("a;b\n" + "987;5\n12;8\n" * 200 + "1.234;3\n")
    with pytest.raises(DataError, match="'1.234'.*--decimal"):
        read(path)
    assert read(path, decimal=",")["a"].iloc[-1] == 1234


def test_another_encoding_is_named_by_the_user(clean, write):
    path = write(clean.to_csv().encode("cp1252"))
    with pytest.raises(DataError, match="--encoding cp1252"):
        read(path)
    assert_same(read(path, encoding="cp1252"), clean)
    assert_same(read(write(clean.to_csv(sep="\t").encode("utf-16")), encoding="utf-16"), clean)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.csv", "", "is empty"),
        ("data.csv", "a,b\n", "no rows of numbers"),
        ("data.csv", "a,a\n1,7\n4,2\n", "Two columns are named 'a'"),
        ("data.csv", "a,b\n1,7\n4,2,5\n3,3\n", "Line 3 has 3 cells"),
        ("data.csv", "a,b\n" + "1,7\n4,2\n" * 200 + "4,2,5\n3,3\n", "row 401 has more cells"),
        ("data.csv", "a,b\n" + "1,7\n4,2\n" * 200 + "4,2,5\n" + "3,3\n" * 900, "Line 402 has 3 cells"),
        ("data.csv", "date,a,b\n2020-01-01,1,5,7\n2020-01-02,2,5,3\n", "Line 2 has 4 cells"),
        ("data.csv", "a,b\n1,7\n4,2\n3,3\n\na,b\n9,1\n5,5\n", "header comes again in data row 4"),
        ("data.txt", "a b c\n1 7 3\n4 2\n3 3 9\n", "Line 3 has 2 cells"),
        ("data.csv", 'a,b\n1,7\n4,2\n5,5\n6,1\n3,"3\n8,8\n', "quotation mark"),
        ("data.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-9], "Cannot read"),
        ("data.xlsx", "a,b\n1,2\n", "no workbook"),
        ("data.parquet", "a,b\n1,2\n", "Cannot read"),
        ("data.pkl", "", "Cannot read a .pkl file"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_that_names_it(name, content, message, write):
    with pytest.raises(DataError, match=f"{name}: .*{message}"):
        read(write(content, name))


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(DataError, match="No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="folder"):
        read(tmp_path)


@pytest.mark.parametrize(
    "options", [{"colums": ["a"]}, {"decimal": ";"}, {"encoding": "ansii"}, {"date_format": "DD.MM"}]
)
def test_bad_options(options, clean):
    with pytest.raises(OptionError):
        read(clean, **options)


def test_limits(monkeypatch, clean, write):
    with pytest.raises(DataError, match="limit of 20,000,000"):
        read(np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 2)))
    with pytest.raises(DataError, match="limit of 10,000 variables"):
        read(np.broadcast_to(0.0, (50, limits.MAX_VARIABLES + 1)))
    with pytest.raises(DataError, match="limit of 250,000,000 values"):
        read(np.broadcast_to(0.0, (10**6, 1000)))
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    with pytest.raises(DataError, match="limit of 50"):
        read(write(clean.to_csv()))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(DataError, match="contents are past the limit"):
        read(write(gzip.compress(b"1,2\n" * 10_000), "small.csv.gz"))


def test_the_source_is_remembered_also_through_a_frame(clean, write):
    path = write(clean.to_csv())
    assert load(path, DataOptions()).sources == (path,)
    assert load(read(path).dropna(), DataOptions()).sources == (path,)


CELLS = [
    "1",
    "2.5",
    "3,5",
    "",
    "x",
    "NA",
    "2020-01-01",
    "1/2/20",
    "12:30",
    '"',
    "date",
    "year",
    "2020",
    "May",
]


@settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=8), st.sampled_from(",;\t "))
def test_any_text_gives_a_series_or_a_message(write, rows, separator):
    try:
        series = load(write("\n".join(separator.join(row) for row in rows)), DataOptions())
    except DataError as error:
        assert "data.csv" in str(error) or "time" in str(error)
    else:
        assert series.n_rows and not np.isinf(series.values).any()
