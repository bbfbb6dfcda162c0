#[graceful::main(drain = "5s", manifest = "deploy/template.yaml")]
async fn main() {}
