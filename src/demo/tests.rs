use serde_json::{Map, Value, json};

use super::{
    desk::{Comment, Label, Refusal, Ticket},
    seed,
};

fn fields(object: Value) -> Map<String, Value> {
    serde_json::from_value(object).unwrap()
}

#[test]
fn an_update_keeps_the_fields_that_it_leaves_out() {
    let ticket = seed::desk().update::<Ticket>(1, fields(json!({"assignee": null}))).unwrap().record;
    assert_eq!((ticket.title.as_str(), ticket.assignee, ticket.labels), ("Printer jams on duplex jobs", None, vec![1]));
}

#[test]
fn an_id_that_nothing_has_is_refused_and_changes_nothing() {
    let mut desk = seed::desk();
    let refused = desk.update::<Ticket>(1, fields(json!({"labels": [2, 99]})));
    assert!(matches!(refused, Err(Refusal::Invalid(why)) if why == "there is no label 99"));
    assert_eq!(desk.get::<Ticket>(1).unwrap().record.labels, [1]);
}

#[test]
fn a_delete_leaves_no_reference_behind() {
    let mut desk = seed::desk();
    desk.delete::<Label>(2).unwrap();
    desk.delete::<Ticket>(1).unwrap();
    assert_eq!(desk.get::<Ticket>(14).unwrap().record.labels, [4]);
    assert!(desk.get::<Comment>(1).is_err());
}

#[test]
fn a_deleted_id_is_not_used_again() {
    let mut desk = seed::desk();
    desk.delete::<Label>(5).unwrap();
    assert_eq!(desk.create::<Label>(fields(json!({"name": "duplicate"}))).unwrap().id, 6);
}
