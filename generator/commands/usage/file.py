"""usage.csv: a row for each period in which a run held chips of a pool."""

import csv
import io
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, field_serializer

from generator.diagnostics import Failure
from generator.spec.load.atomic import replace_file

USAGE = "usage.csv"
RunKey = tuple[str, str, int]
"""A cluster, a run and a revision."""

# Not what a spreadsheet would take for a formula.
_Label = Annotated[str, Field(pattern=r"^([A-Za-z0-9][-\w.]*)?$")]
_Amount = Annotated[float, Field(ge=0, le=1e9)]


class Period(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cluster: _Label
    run: _Label
    revision: int
    uid: _Label = ""
    """Of the Job or JobSet, which a pause replaces."""
    team: _Label = ""
    owner: _Label = ""
    pool: _Label = ""
    chips: _Amount = 0
    hourly_cost: _Amount | None = None
    start: AwareDatetime | None = None
    """None for a run that was seen, but has only waited."""
    end: AwareDatetime | None = None
    estimated: bool = False
    """The end was not reported by the cluster."""

    @property
    def key(self) -> RunKey:
        return self.cluster, self.run, self.revision

    @property
    def seconds(self) -> float:
        return max((self.end - self.start).total_seconds(), 0) if self.start and self.end else 0

    @field_serializer("start", "end")
    def _time(self, time: datetime | None) -> str | None:
        return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if time else None

    @field_serializer("chips", "hourly_cost")
    def _number(self, number: float | None) -> str | None:
        return None if number is None else f"{number:.10g}"

    @field_serializer("estimated")
    def _flag(self, flag: bool) -> str:
        return "true" if flag else ""


def read_periods(root: str) -> list[Period]:
    path, periods = Path(root, USAGE), []
    text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
    reader = csv.DictReader(io.StringIO(text), restkey="an extra column")
    hint = "gen status --record writes this file. Fix the line, or restore the file from Git."
    try:
        for row in reader:
            periods.append(Period.model_validate({key: value for key, value in row.items() if value}))
    except ValidationError as error:
        first = error.errors()[0]
        raise Failure(f"{USAGE}:{reader.line_num}: {first['loc'][0]}: {first['msg']}", hint) from None
    except csv.Error as error:
        raise Failure(f"{USAGE}:{reader.line_num + 1}: {error}", hint) from None
    return periods


def write_periods(root: str, periods: list[Period]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, Period.model_fields, lineterminator="\n")
    writer.writeheader()
    rows = (period.model_dump() for period in periods)
    writer.writerows(sorted(rows, key=lambda row: (row["cluster"], row["run"], row["revision"], row["start"] or "")))
    replace_file(root, USAGE, text.getvalue().encode())
