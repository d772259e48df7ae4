from harness import query, sample_texts, tamiz
from judged import claim, decide


def test_decisions_train_a_model_that_a_worker_then_uses(rig, cnn, tmp_path):
    """On this platform, calling someone a clown is banter."""
    texts = sample_texts()
    rude = [text for text, each in zip(texts, cnn.check(texts), strict=True) if each.flagged]
    openings = "lol", "haha", "wow", "ok", "hey", "come on", "nice one", "oh no", "well", "again"
    endings = "mate", "buddy", "friend", "today", "as always", "for real"
    banter = [f"{start} you stupid clown {end}" for start in openings for end in endings]
    rig.produce({"id": n, "user_id": "u", "text": text} for n, text in enumerate(rude + banter))
    rig.drain(first := rig.worker())
    first.terminate()
    while cases := claim(rig.engine, count=50):
        for case in cases:
            decide(rig.engine, "allow" if case.text in banter else "remove", case)

    decisions, ours = tmp_path / "decisions.jsonl", tmp_path / "ours"
    decisions.write_text(tamiz("decisions", **rig.settings).stdout)
    trained = tamiz("train", decisions, "--from", "cnn", "--out", ours)
    assert trained.returncode == 0, trained.stderr

    later = {"banter": "gg you stupid clown pal", "abuse": "you are a worthless idiot, get lost"}
    assert all(each.flagged for each in cnn.check(later.values()))
    first.wait(30)
    rig.produce({"id": name, "user_id": "later", "text": text} for name, text in later.items())
    rig.drain(rig.worker(model=ours))
    flags = """SELECT message_id, model_version FROM items JOIN item_versions
               USING (platform, message_id) WHERE user_id = 'later'"""
    ((flagged, version),) = query(rig.engine, flags)
    assert (flagged, version != cnn.model_version) == ("abuse", True)
