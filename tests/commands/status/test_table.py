"""The table of `gen status`."""


def test_the_table(site):
    site.end("train-a", "Failed", hours_ago=26)
    site.workload("later", "extends: here\ncommand: a\nafter: [train]")
    site.workload("new", "extends: here\ncommand: a")
    result = site.read_live("status")
    rows = [line.split(maxsplit=7) for line in result.out.splitlines()[1:]]
    assert [row[:1] + row[2:3] + row[4:] for row in rows[:6]] == [
        ["RUN", "STATE", "CHIPS", "PODS", "RESTARTS", "NOTE"],
        ["convert", "starting", "-", "0/1", "0", "no pod has been made yet"],
        ["later", "waiting", "-", "-", "-", "after train"],
        ["new", "unmerged", "-", "-", "-", "main does not list it; to start it: gen render, commit and merge"],
        ["train-a", "failed", "16", "0/4", "0", "Told: by the test"],
        ["train-b", "starting", "16", "0/4", "0", "no pod has been made yet"],
    ]
    assert (rows[4][3], rows[7]) == ("1d2h", ["serve", site.name, "starting", "0/2", "0"])
    assert (result.code, result.err) == (0, "Ended, but not recorded: train-a. Run: gen status --record\n")
    assert not (site.root / "runs.yaml").exists()


def test_the_table_leaves_out_runs_that_ended_long_ago(site):
    site.workload(
        "old", "extends: here\ncommand: a\narchived: true\nvariants:\n" + "".join(f"  v{n}: {{}}\n" for n in range(13))
    )
    short, whole = site.read_live("status").out, site.read_live("status", "--all").out
    assert (short.count("archived"), whole.count("archived")) == (10, 13)
    assert "and 3 more that ended earlier" in short
