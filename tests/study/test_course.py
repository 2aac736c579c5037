from annotator.study.course import read_courses

TABLES = {
    "dictionary": "table,column,unit\n"
    + "".join(f"{table},recording,text\n" for table in ("speakers", "episodes", "ratings")),
    "speakers": "recording,dyad,speaker,talk_share,hnr_db\n01,7,NA,0.6,\n01,7,'=B,0.4,\n02,7,NA,,",
    "episodes": "recording,coder,tier,code,duration_s\n"
    "01,Ann,T,rupture,60\n01,Ann,T,rupture,60\n01,Bo,T,repair,30\n"
    "02,Ann,T,rupture,60\n02,Consensus,T,repair,120",
    "ratings": "recording,coder,scale,value\n01,Ann,Depth,1\n01,Ann,Depth,3\n01,Bo,Depth,5",
}


def test_the_consensus_or_else_the_coders_mean_stands_for_a_session(tmp_path):
    for name, text in TABLES.items():
        (tmp_path / f"study.{name}.csv").write_text(text, encoding="utf-8-sig")
    assert {each.title: each.of(["01", "02", "03"]) for each in read_courses(tmp_path)} == {
        "Share of the talk": {"NA": {"01": 0.6}, "=B": {"01": 0.4}},
        "repair (times)": {"Session": {"01": 0.5, "02": 1}},
        "repair (minutes)": {"Session": {"01": 0.25, "02": 2}},
        "rupture (times)": {"Session": {"01": 1, "02": 0}},
        "rupture (minutes)": {"Session": {"01": 1, "02": 0}},
        "Depth (mean)": {"Session": {"01": 3.5}},
    }
