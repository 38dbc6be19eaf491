use petgraph::algo::floyd_warshall;
use petgraph::graph::UnGraph;

#[test]
fn good() {
    let mut roads = UnGraph::<&str, i32>::new_undirected();
    let home = roads.add_node("home");
    let shop = roads.add_node("shop");
    let park = roads.add_node("park");
    roads.add_edge(home, shop, 4);
    roads.add_edge(shop, park, 7);
    let distances = floyd_warshall(&roads, |road| *road.weight()).unwrap();
    assert_eq!(distances[&(home, park)], 11);
}
