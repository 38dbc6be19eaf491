use pathfinding::prelude::yen;

#[test]
fn good() {
    let flights = |city: &&str| match *city {
        "oslo" => vec![("bern", 1), ("riga", 2)],
        "bern" => vec![("rome", 1)],
        "riga" => vec![("rome", 2), ("bern", 5)],
        _ => vec![],
    };
    let routes = yen(&"oslo", flights, |city| *city == "rome", 2);
    let costs: Vec<u32> = routes.iter().map(|route| route.1).collect();
    assert_eq!(costs, [2, 4]);
}
