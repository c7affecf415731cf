// This file is imported on first use, because the default character needs none of these.
export { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
export { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
export { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
export { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';
