//! What the help desk holds at the start. All of it is made up.

use jiff::{SignedDuration, Timestamp};

use super::desk::{
    Comment, Desk, Id, Label, Person,
    Priority::{self, Low, Normal, Urgent},
    Status::{self, Closed, Open, Waiting},
    Ticket,
};

const PEOPLE: [(&str, &str); 4] =
    [("Alice", "Workplace"), ("Bob", "Network"), ("Carol", "Finance"), ("Dave", "Security")];

const LABELS: [(&str, &str); 5] = [
    ("hardware", "Laptops, printers and screens"),
    ("network", "Wi-Fi, VPN and DNS"),
    ("billing", "Invoices and licences"),
    ("accounts", "Signing in and permissions"),
    ("duplicate", "Already reported"),
];

/// Title, description, status, priority, assignee and labels. Some are left to be triaged.
type TicketSeed = (&'static str, &'static str, Status, Priority, Option<Id>, &'static [Id]);

const TICKETS: [TicketSeed; 14] = [
    ("Printer jams on duplex jobs", "Second floor. One-sided jobs are fine.", Open, Normal, Some(1), &[1]),
    ("VPN drops every hour", "It reconnects, but calls are cut off.", Open, Urgent, Some(2), &[2]),
    ("Invoice 2041 was charged twice", "Both charges are on the March statement.", Waiting, Normal, Some(3), &[3]),
    ("Locked out after changing phones", "The authenticator was on the old one.", Closed, Urgent, Some(4), &[4]),
    ("Laptop battery lasts an hour", "It is three years old.", Open, Low, Some(1), &[1]),
    ("No Wi-Fi in the large meeting room", "The signal ends at the door.", Open, Normal, None, &[]),
    ("Renew the design licences", "Five seats run out at the end of the month.", Waiting, Normal, Some(3), &[3]),
    ("New colleague needs an account", "Starts on Monday, in Finance.", Open, Normal, None, &[]),
    ("Printer is out of toner", "Second floor, black.", Closed, Low, Some(1), &[1]),
    ("VPN disconnects during calls", "About once an hour.", Open, Normal, None, &[]),
    ("Wrong address on an invoice", "Invoice 2057 still names the old office.", Open, Low, None, &[]),
    ("Screen flickers on the dock", "Only over USB-C.", Waiting, Low, Some(1), &[1]),
    ("Wiki does not resolve from home", "It works in the office.", Closed, Normal, Some(2), &[2]),
    ("Shared folder is read-only", "Since the team was renamed.", Open, Urgent, Some(4), &[2, 4]),
];

/// Ticket, author and text.
const COMMENTS: [(Id, Id, &str); 5] = [
    (1, 1, "The duplex roller is worn. A new one is ordered."),
    (2, 2, "The drops match the hourly key renewal."),
    (2, 4, "Keep the renewal. The newer client survives it."),
    (3, 3, "Asked the supplier for a refund."),
    (4, 4, "Checked in person and enrolled the new phone."),
];

pub fn desk() -> Desk {
    let time = |step: usize| Timestamp::constant(1_772_442_000, 0) + SignedDuration::from_hours(7 * step as i64);
    let mut desk = Desk::default();
    for (name, team) in PEOPLE {
        desk.people.add(Person { name: name.into(), team: team.into() }, time(0));
    }
    for (name, description) in LABELS {
        desk.labels.add(Label { name: name.into(), description: description.into() }, time(0));
    }
    for (step, (title, description, status, priority, assignee, labels)) in TICKETS.into_iter().enumerate() {
        let (title, description, labels) = (title.into(), description.into(), labels.into());
        desk.tickets.add(Ticket { title, description, status, priority, assignee, labels }, time(step));
    }
    for (step, (ticket, author, text)) in COMMENTS.into_iter().enumerate() {
        desk.comments.add(Comment { ticket, author, text: text.into() }, time(step + 1));
    }
    desk
}
