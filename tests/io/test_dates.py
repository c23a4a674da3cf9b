from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan import InputError
from deadpan.io.dates import DateReader

WRITTEN = {
    "31/12/99": "1999-12-31 00:00",
    "3 Sept 2024": "2024-09-03 00:00",
    "05-Mar-24": "2024-03-05 00:00",
    "2024/03/05 9:00:00 PM GMT+1": "2024-03-05 21:00",
    "2024-03-05 23:30 EST": "2024-03-05 23:30",
    "2024-03-05T23:30:00-04:00": "2024-03-05 23:30",
    "March 5, 2024 12:10 AM EST": "2024-03-05 00:10",
    "Tue Mar 05 09:00:00 +0000 2024": "2024-03-05 09:00",
    "Tue Mar 05 2024 09:00:00 GMT+0100 (Central European Time)": "2024-03-05 09:00",
    "5. März 2024 um 14:00": "2024-03-05 14:00",
    "mardi 5 mars 2024 à 09:01": "2024-03-05 09:01",
    "5 de marzo de 2024": "2024-03-05 00:00",
    "5.3.2024 klo 9.01": "2024-03-05 09:01",
    "25/3/24, 9:01\u202fp.\xa0m.": "2024-03-25 21:01",
    "[21:01, 25/03/2024]": "2024-03-25 21:01",
    "2024年3月5日 下午9:01": "2024-03-05 21:01",
    "2024. 3. 5. 오후 3:01": "2024-03-05 15:01",
    "٢٥\u200f/٣\u200f/٢٠٢٤ ٩:٠١ م": "2024-03-25 21:01",
    "45356.75": "2024-03-05 18:00",
    1709629200123: "2024-03-05 09:00",
    20240305: "2024-03-05 00:00",
    date(2024, 3, 5): "2024-03-05 00:00",
    datetime(2024, 3, 5, 9, tzinfo=UTC): "2024-03-05 09:00",
}


def test_dates_are_read_as_written():
    read = {cell: DateReader()(cell) for cell in WRITTEN}
    assert {cell: f"{moment:%Y-%m-%d %H:%M%z}" for cell, moment in read.items()} == WRITTEN
    assert [DateReader()(blank) for blank in (None, " ", float("nan"))] == [None] * 3


@pytest.mark.parametrize("cell", ["soon", "yesterday", "May 2024", "09:00", "31/02/2024", "7"])
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(InputError, match="is not a date"):
        DateReader()(cell)


def test_the_order_of_day_and_month_is_learned_or_asked_for():
    for shown, month in (("13/05/2024", 5), ("05/13/2024", 3)):
        reader = DateReader()
        reader.learn([None, "2024-01-02", "03/05/2024", shown])
        assert reader("03/05/2024").month == month
    DateReader().learn(["2024-01-02", "05/05/2024"])
    for ask in (lambda: DateReader().learn(["03/05/2024"]), lambda: DateReader()("03/05/2024")):
        with pytest.raises(InputError, match="`dates` dmy"):
            ask()


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)))
def test_what_strftime_writes_is_read_back(moment):
    forms = {"%d/%m/%y %H:%M:%S": "dmy", "%m-%d-%Y %I:%M:%S %p": "mdy", "%a, %d %b %Y %T": None}
    for form, order in forms.items():
        assert DateReader(order)(moment.strftime(form)) == moment.replace(microsecond=0)
