#[graceful::on_shutdown(phase = "flush")]
async fn flush(log: &String) {
    let _length = log.;
}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
