void main() { gl_FragColor = missing; }
