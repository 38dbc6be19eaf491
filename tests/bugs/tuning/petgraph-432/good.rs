use petgraph::graphmap::DiGraphMap;

#[test]
fn good() {
    let mut deps = DiGraphMap::new();
    deps.add_edge("app", "log", ());
    deps.add_edge("app", "net", ());
    deps.add_edge("net", "tls", ());
    deps.remove_node("app");
    let left: Vec<_> = deps.all_edges().map(|(from, to, _)| (from, to)).collect();
    assert_eq!(left, [("net", "tls")]);
}
