MEMBERS = "MemberID,Name\n1,Ada Roy\n2,Bo Lind\n3,Cy Moor\n"


def joins(kb):
    return {
        (report.details["table"], join["column"], join["table"])
        for report in kb.reports
        for join in report.details["joins"]
    }


def test_a_table_with_its_own_key_is_not_merged_away(read):
    kb = read(
        {
            "members.csv": MEMBERS,
            "badges.csv": "MemberID,BadgeNumber,Level\n1,501,low\n2,502,high\n3,503,low\n",
            "swipes.csv": "BadgeNumber,Door\n501,east\n501,west\n503,east\n",
        }
    )
    assert joins(kb) == {("badges", "MemberID", "members"), ("swipes", "BadgeNumber", "badges")}


def test_numbers_join_by_their_header_and_never_by_overlap(read):
    kb = read(
        {
            "readings.csv": "Volts,BatchNo,Count\n5,11,1\n5,12,2\n6,13,3\n",
            "faults.csv": "BatchNo,Count,Minutes\n11,1,11\n11,2,12\n13,2,13\n",
            "members.csv": MEMBERS,
        }
    )
    assert joins(kb) == {("faults", "BatchNo", "readings")}


def test_a_comma_in_one_name_makes_no_list(read):
    kb = read({"a.csv": 'country,year\nKorea,2002\nKorea,2007\n"Korea, North",2002\nPeru,2002\n'})
    assert "Korea, North" in kb.values
