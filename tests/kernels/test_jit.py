from topicsieve.kernels.jit import _fingerprint


def test_changing_an_imported_helper_changes_the_cache_key(tmp_path):
    keys = []
    for value in (1, 2):
        (folder := tmp_path / str(value)).mkdir()
        (folder / "parts.py").write_text(f"LIMIT = {value}\n")
        (folder / "whole.py").write_text("from topicsieve.kernels.parts import LIMIT\n")
        keys.append(_fingerprint(folder / "whole.py"))
    assert keys[0] != keys[1]
