#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {
    let name = String::new();
    let _length = name.;
}
