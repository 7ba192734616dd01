use super::*;

fn found(names: &[&str]) -> Vec<String> {
    let group = |(why, members): (_, Vec<usize>)| {
        format!("{why}: {}", members.iter().map(|at| names[*at]).collect::<Vec<_>>().join(" | "))
    };
    duplicates(names).into_iter().map(group).collect()
}

#[test]
fn each_kind_of_duplicate_is_named_and_the_surest_come_first() {
    let names = [
        "Insurance",
        "Insurence",
        "Tax",
        "Taxes",
        "E-Mail",
        "email",
        "Ärzte",
        "ärzte",
        "Receipt",
        "Reciept",
        "Bank",
        "Bank",
        "Bank Statements",
        "bank statement",
    ];
    let expected = [
        "nothing: Bank | Bank",
        "case: Ärzte | ärzte",
        "spacing: E-Mail | email",
        "plural: Tax | Taxes",
        "plural: Bank Statements | bank statement",
        "spelling: Insurance | Insurence",
        "spelling: Receipt | Reciept",
    ];
    assert_eq!(found(&names), expected);
}

#[test]
fn names_that_differ_on_purpose_are_no_candidates() {
    let names = [
        "Tax 2023",
        "Tax 2024",
        "Invoice2023",
        "Invoice2024",
        "Plan A",
        "Plan B",
        "Car",
        "Cat",
        "C",
        "C++",
        "C#",
        "v1.0",
        "v10",
        "Paid",
        "Unpaid",
        "",
        " ",
        "-",
    ];
    assert_eq!(found(&names), [""; 0]);
}

#[test]
fn usage_puts_the_most_used_first_and_counts_the_unused() {
    let items = [json!({"id": 1, "n": 0, "x": 1}), json!({"id": 2, "n": 7, "x": 1})];
    let report = analyse(&Analysis::Usage("n".into()), &items, &["id".into()]);
    assert_eq!(report, json!({"total": 2, "unused": 1, "results": [{"id": 2}, {"id": 1}]}));
}
