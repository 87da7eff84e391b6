import runpy

from tests.front_end import REPOSITORY


def test_pages_are_written_verified_and_pruned(project):
    main = runpy.run_path(str(REPOSITORY / "scripts/document_rules.py"))["main"]
    folder = project.root / "rules"
    assert main(["--check"], folder) == 1
    assert not folder.exists()

    assert main([], folder) == main(["--check"], folder) == 0
    assert "The page of retained-graph." in (folder / "DDP003.md").read_text()
    assert "| [DDP003](DDP003.md) | retained-graph | Summary of" in (folder / "README.md").read_text()

    for name in ("DDP003.md", "DDP999.md"):
        (folder / name).write_text("stale")
        assert main(["--check"], folder) == 1
        assert main([], folder) == main(["--check"], folder) == 0
    assert not (folder / "DDP999.md").exists()
